"""Ticks and dismissals. Both are lists of origins and targets by URL, so that they hold for any crawl of the site."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from crawler.base.errors import CrawlError
from explorer.datasets.parameters import Parameter
from explorer.datasets.typed_pages import find_pages

if TYPE_CHECKING:
    from explorer.datasets.session import Session

TICKS = Parameter(
    "ticks",
    "table",
    "--ticks",
    "FILE",
    "Ticked links, from and to",
    "Tick suggestions: an origin and a target on each line, as in a plan's sheet.",
    "ticks",
)
Pair = tuple[str, str]
"""This is an origin and a target, each as a URL or a path."""


class Dismissals(NamedTuple):
    pairs: tuple[Pair, ...] = ()
    damage: str | None = None
    """This says why their file can't be read. It stops only the queries that are about suggestions."""

    def whole(self) -> tuple[Pair, ...]:
        if self.damage:
            raise CrawlError(self.damage)
        return self.pairs


NO_DISMISSALS = Dismissals()


def read_pairs(text: str, source: str = "The ticked links") -> list[Pair]:
    if not text.strip():
        return []
    from crawler.discover.url_list import parse_url_pairs

    pairs = []
    for line, origin, target in parse_url_pairs(text, source):
        if target is None:
            raise CrawlError(f"{source}, line {line}: the target is missing.")
        pairs.append((origin, target))
    return pairs


def ids_of(session: "Session", pairs: Iterable[Pair]) -> dict[Pair, tuple[int, int]]:
    """A page that has moved counts for its new URL. A pair is left out if the crawl lacks one of its pages."""
    pairs = list(pairs)
    pages = find_pages(session, (url for pair in pairs for url in pair)) if pairs else {}
    known = ((origin, target) for origin, target in pairs if origin in pages and target in pages)
    return {(origin, target): (pages[origin].destination, pages[target].destination) for origin, target in known}


def without(session: "Session", pairs: Iterable[Pair], others: Iterable[Pair]) -> list[Pair]:
    """Leave out the pairs that are among the others, however either is spelled."""
    pairs, others = list(pairs), list(others)
    ids = ids_of(session, (*pairs, *others))
    unwanted = {ids.get(pair, pair) for pair in others}
    return [pair for pair in pairs if ids.get(pair, pair) not in unwanted]
