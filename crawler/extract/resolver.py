"""Resolves the URLs on a page, reusing the work done for other pages."""

from functools import lru_cache

from ada_url import join_url

from crawler.extract.elements import Elements
from crawler.model.urls import URL_PADDING, Address, UrlRules, root_of

_CACHED = 100_000


@lru_cache(maxsize=4)
def _resolved_on(_rules: UrlRules, _root: str, _encoding: str) -> dict[str, Address | None]:
    """The hrefs that mean the same on every page of a site, as they are written. Most links are these."""
    return {}


@lru_cache(maxsize=_CACHED)
def _resolve(rules: UrlRules, href: str, base: str, encoding: str) -> Address | None:
    return rules.resolve(href, base, encoding)


class PageResolver:
    """The resolver also numbers the page's distinct URLs, so that rows can refer to them by index."""

    def __init__(self, elements: Elements, url: str, encoding: str, rules: UrlRules) -> None:
        self._rules, self._encoding = rules, encoding
        self._base = _base_url(elements, url)
        if self._base.startswith(("http://", "https://")):
            self._root = root_of(self._base)
            self._directory = self._base.partition("?")[0].rpartition("/")[0] + "/"
        else:
            self._root = self._directory = self._base
        self._known = _resolved_on(rules, self._root, encoding)
        if len(self._known) > _CACHED:
            self._known.clear()
        self.indexes: dict[str, int] = {}
        self.requests: dict[str, str] = {}
        """How to ask for an identity, where that is not the identity itself."""

    def resolve(self, href: str) -> Address | None:
        """The result is None for an empty href or another scheme. A malformed href raises ValueError."""
        if known := self._known.get(href):
            return known
        written, href = href, href.strip(URL_PADDING)
        if not href:
            return None
        if href[0] == "/" or href.startswith(("https://", "http://")):
            address = self._known[written] = self._rules.resolve(href, self._root, self._encoding)
            return address
        # The cache hits across pages when it is given only the part of the base that matters.
        base = self._base if href[0] in "?#" or ":" in href else self._directory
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


def _base_url(elements: Elements, url: str) -> str:
    if (element := next((base for base in elements.named(["base"]) if "href" in base.attrs), None)) is not None:
        try:
            base = join_url(url, element.attrs.get("href") or "")
        except ValueError:
            base = url
        if not base.startswith(("data:", "javascript:")):
            url = base
    return url.partition("#")[0]
