"""The link rules: which `<a>` elements are links, and what is recorded of each."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.document import fold, text_of
from crawler.extract.placement import Placement
from crawler.extract.resolver import PageResolver
from crawler.store.fields import EXTRACTED_LINK_COLUMNS
from crawler.urls import URL_PADDING

# Rows are plain tuples, for speed: the target's index, then the extracted link columns in order.
LinkRow = tuple[Any, ...]
LINK_ROW = ("url_index", *(column.name for column in EXTRACTED_LINK_COLUMNS))
_ANCHOR, _BLOCK = LINK_ROW.index("anchor"), LINK_ROW.index("block")
_MAX_HEADING = 500


@dataclass(slots=True)
class PageLinks:
    rows: list[LinkRow] = field(default_factory=list)
    rules: list[str | None] = field(default_factory=list)
    """For each row, the selector that chose its position."""
    followed: dict[int, bool] = field(default_factory=dict)
    """The internal pages linked to, by index, and whether any link to them may be followed."""
    a_tags: int = 0
    malformed_hrefs: list[str] = field(default_factory=list)


def read_links(tree: LexborHTMLParser, origin: str, urls: PageResolver, placement: Placement) -> PageLinks:
    links = PageLinks()
    heading = None
    unread_headings: list[LexborNode] = []
    for node in tree.css("a, h1, h2, h3, h4, h5, h6"):
        if node.tag != "a":
            unread_headings.append(node)
            continue
        links.a_tags += 1
        attributes = node.attributes
        href = attributes.get("href")
        if not href:
            continue
        try:
            target = urls.resolve(href)
        except ValueError:
            links.malformed_hrefs.append(href)
            continue
        if target is None:
            continue
        if unread_headings:
            heading = next(filter(None, map(text_of, reversed(unread_headings))), heading or "")[:_MAX_HEADING] or None
            unread_headings.clear()
        to_self = target.identity == origin
        jumps = target.has_fragment and (to_self or href.lstrip(URL_PADDING)[0] == "#")
        qualifying = not (jumps or target.static)
        rel = attributes.get("rel")
        follow, nofollow, sponsored, ugc = rel_flags(rel)
        place = placement.of(node)
        index = urls.index(target)
        if qualifying and target.internal and (follow or index not in links.followed):
            links.followed[index] = follow
        links.rules.append(place.rule)
        links.rows.append(
            (
                index,
                text_of(node) or _image_alt(node),
                "self_referencing" if to_self else "internal" if target.internal else "external",
                qualifying,
                place.position,
                place.block,
                heading,
                href,
                attributes.get("target"),
                rel,
                follow,
                nofollow,
                sponsored,
                ugc,
                "a",
                "href",
                False,
            )
        )
    return links


def mark_script_made(rendered: list[LinkRow], served: list[LinkRow]) -> None:
    """Pair each rendered link with a served one to the same target. Those left over came from a script."""
    twins = Counter((row[0], row[_ANCHOR], row[_BLOCK]) for row in served)
    targets = Counter(row[0] for row in served)
    changed = []
    for number, row in enumerate(rendered):
        if twins[key := (row[0], row[_ANCHOR], row[_BLOCK])] > 0:
            twins[key] -= 1
            targets[row[0]] -= 1
        else:
            changed.append(number)
    # A served link that a script moved or reworded is still a served link.
    for number in changed:
        row = rendered[number]
        targets[row[0]] -= 1
        if targets[row[0]] < 0:
            rendered[number] = (*row[:-1], True)


@lru_cache(maxsize=1000)
def rel_flags(rel: str | None) -> tuple[bool, bool, bool, bool]:
    tokens = re.split(r"[\s,]+", (rel or "").lower())
    nofollow, sponsored, ugc = "nofollow" in tokens, "sponsored" in tokens, "ugc" in tokens
    return not (nofollow or sponsored or ugc), nofollow, sponsored, ugc


def _image_alt(link: LexborNode) -> str | None:
    return next(filter(None, (fold(image.attrs.get("alt")) for image in link.css("img"))), None)
