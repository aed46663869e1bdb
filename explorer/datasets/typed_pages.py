"""Finds the pages that the URLs and paths in a person's list stand for."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler.model.destinations import DESTINATION_IDS
from crawler.model.urls import root_of, with_scheme

if TYPE_CHECKING:
    from explorer.datasets.session import Session

_FOUND = f"""
SELECT forms.typed, page.id, page.parsed_html, destination_id, coalesce(final.indexable AND final.parsed_html, false)
FROM forms JOIN pages AS page USING (url) JOIN {DESTINATION_IDS} AS ends ON ends.id = page.id
LEFT JOIN pages AS final ON final.id = destination_id
ORDER BY page.parsed_html, starts_with(page.url, $1), forms.place DESC
"""


class TypedPage(NamedTuple):
    id: int
    is_parsed: bool
    destination: int
    """This is the id of the URL that it counts for, after redirects and a canonical."""
    is_destination_indexable: bool


def find_pages(session: "Session", urls: Iterable[str]) -> dict[str, TypedPage]:
    """A path can stand for several pages. A parsed one wins, and then the one beside the start URL."""
    import pyarrow as pa

    spellings = session.catalogue.dataset("pages").fields["url"].spellings
    assert spellings is not None
    forms = []
    for typed in set(urls):
        try:
            stored = spellings(typed if typed.startswith("/") else with_scheme(typed), True)
        except ValueError:
            continue
        forms += [{"typed": typed, "url": url, "place": place} for place, url in enumerate(stored)]
    types: dict[str, pa.DataType] = {"typed": pa.string(), "url": pa.string(), "place": pa.int32()}
    session.provide(frozenset(("pages", "urls")))
    with session.cursor() as cursor:
        cursor.register("forms", pa.Table.from_pylist(forms, pa.schema(types)))
        found = cursor.execute(_FOUND, [root_of(session.crawl.manifest.start_url)]).fetchall()
    return {typed: TypedPage(*page) for typed, *page in found}


def short_pairs(session: "Session", links: Iterable[Sequence[Any]]) -> list[tuple[str, str]]:
    """Give the origin and the target that each row starts with, as paths if they are beside the start URL.

    A path stands for the same page after the site has moved to https or to `www.`, and makes a shorter address.
    """
    root = root_of(session.crawl.manifest.start_url).rstrip("/")

    def short(url: str) -> str:
        path = url.removeprefix(root)
        return path if path.startswith("/") and not path.startswith("//") else url

    return [(short(origin), short(target)) for origin, target, *_ in links]
