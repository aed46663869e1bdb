"""Reads a redirect map: old URLs, each with the URL that it should end at."""

from typing import NamedTuple

from crawler.base.errors import CrawlError
from crawler.discover.url_list import parse_url_pairs
from crawler.model.urls import UrlRules, root_of

MAP_SETTINGS = {"render": "never", "keep_html": False, "tracking_parameters": []}
"""Only the answers matter, and each old URL is requested as it is written, since rules often trip on a query."""


class RedirectMap(NamedTuple):
    old: list[str]
    expected: list[str | None]


def parse_redirect_map(text: str, source: str, site: str | None = None) -> RedirectMap:
    """A path is on `site`. With none given, an expected path is on the host of its old URL."""
    rules, found = UrlRules(tracking=()), RedirectMap([], [])

    def whole(url: str, beside: str | None) -> str:
        if url.startswith("/") and not url.startswith("//"):
            if not beside:
                raise ValueError(f"'{url[:100]}' is only a path. Say which site it is on, or write it in full.")
            url = root_of(rules.parse_typed(beside).identity) + url[1:]
        return rules.parse_typed(url).request

    for line, old, expected in parse_url_pairs(text, source):
        try:
            found.old.append(whole(old, site))
            found.expected.append(expected and whole(expected, site or found.old[-1]))
        except ValueError as error:
            raise CrawlError(f"{source}, line {line}: {error}") from None
    return found
