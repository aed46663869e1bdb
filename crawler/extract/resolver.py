"""Resolves the URLs on a page, reusing the work done for other pages."""

from functools import lru_cache

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser

from crawler.urls import URL_PADDING, Address, UrlRules, root_of


@lru_cache(maxsize=100_000)
def _resolve(rules: UrlRules, href: str, base: str, encoding: str) -> Address | None:
    return rules.resolve(href, base, encoding)


class PageResolver:
    """Also numbers the page's distinct URLs, so that rows can refer to them by index."""

    def __init__(self, tree: LexborHTMLParser, url: str, encoding: str, rules: UrlRules) -> None:
        self._rules, self._encoding = rules, encoding
        self._base = _base_url(tree, url)
        if self._base.startswith(("http://", "https://")):
            self._root = root_of(self._base)
            self._directory = self._base.partition("?")[0].rpartition("/")[0] + "/"
        else:
            self._root = self._directory = self._base
        self.indexes: dict[str, int] = {}
        self.requests: dict[str, str] = {}
        """How to ask for an identity, where that is not the identity itself."""

    def resolve(self, href: str) -> Address | None:
        """None for an empty href or another scheme. ValueError for a malformed one."""
        href = href.strip(URL_PADDING)
        if not href:
            return None
        # The cache hits across pages when it is given only the part of the base that matters.
        if href[0] == "/" or href.startswith(("https://", "http://")):
            base = self._root
        elif href[0] in "?#" or ":" in href:
            base = self._base
        else:
            base = self._directory
        if "#" in href:
            href = href[: href.index("#") + 1]
        return _resolve(self._rules, href, base, self._encoding)

    def try_resolve(self, href: str | None) -> Address | None:
        try:
            return self.resolve(href or "")
        except ValueError:
            return None

    def index(self, address: Address) -> int:
        index = self.indexes.get(address.identity)
        if index is None:
            index = self.indexes[address.identity] = len(self.indexes)
            if address.request != address.identity:
                self.requests[address.identity] = address.request
        return index


def _base_url(tree: LexborHTMLParser, url: str) -> str:
    if (element := tree.css_first("base[href]")) is not None:
        try:
            base = join_url(url, element.attrs.get("href") or "")
        except ValueError:
            base = url
        if not base.startswith(("data:", "javascript:")):
            url = base
    return url.partition("#")[0]
