"""Reads sitemaps: XML, indexes, feeds and plain text, gzipped or not."""

import asyncio
import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, field
from xml.parsers import expat

from crawler.fetch.client import Client
from crawler.fetch.redirects import follow
from crawler.fetch.response import Response
from crawler.fetch.robots import Robots
from crawler.store.fields import FetchStatus
from crawler.urls import Address, UrlRules, host_of

MAX_BYTES = 50 * 1024 * 1024
_MAX_FILES = 50_000
_MAX_NESTING = 5
_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    problem: str | None = None


def parse_sitemap(body: bytes) -> Sitemap:
    if body.startswith(b"\x1f\x8b"):
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            return Sitemap(problem="its gzip data is damaged")
    if len(body) > MAX_BYTES:
        return Sitemap(problem="it is larger than 50 MB")
    body = body.lstrip(b"\xef\xbb\xbf \t\r\n")
    if body.startswith((b"<", b"\xff\xfe", b"\xfe\xff")):
        return _parse_xml(body)
    lines = map(str.strip, body.decode("utf-8", "replace").splitlines())
    return Sitemap(pages=[line for line in lines if _ABSOLUTE.match(line)])


def _parse_xml(body: bytes) -> Sitemap:
    sitemap = Sitemap()
    path: list[str] = []
    text: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        path.append(name)
        text.clear()
        if len(path) == 1 and name.rpartition(":")[2] not in ("urlset", "sitemapindex", "rss", "feed"):
            raise ValueError("it is not a sitemap")
        if path == ["feed", "entry", "link"] and attributes.get("rel", "alternate") == "alternate":
            sitemap.pages.append(attributes.get("href", ""))

    def end(name: str) -> None:
        # A loc with the prefix of its entry, so never an image:loc.
        if len(path) == 3 and name.rpartition(":")[::2] == (path[1].rpartition(":")[0], "loc"):
            (sitemap.pages if path[0].endswith("urlset") else sitemap.sitemaps).append("".join(text).strip())
        elif path == ["rss", "channel", "item", "link"]:
            sitemap.pages.append("".join(text).strip())
        path.pop()

    def refuse_entity(*_: object) -> None:
        raise ValueError("it declares XML entities")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = text.append
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        sitemap.problem = f"its XML is broken ({error})"
    except (ValueError, LookupError) as error:
        sitemap.problem = str(error)
    return sitemap


class SitemapReader:
    def __init__(self, client: Client, robots: Robots, rules: UrlRules, tell: Callable[[str], None]) -> None:
        self._client, self._robots, self._rules, self._tell = client, robots, rules, tell
        self.gaps: list[str] = []
        """For each sitemap that may list pages which could not be read, the cause and the cure."""

    async def read(self, named: Iterable[str], guessed: Iterable[str]) -> AsyncIterator[tuple[str, list[Address]]]:
        """Each sitemap's URL with its internal pages. A guessed sitemap that is absent is no problem."""
        queue = deque((url, 0) for url in named)
        optional = set(guessed) - {url for url, _ in queue}
        queue.extend((url, 0) for url in sorted(optional))
        seen: set[str] = set()
        while queue and len(seen) < _MAX_FILES:
            url, nesting = queue.popleft()
            address = self._rules.try_resolve(url, url)
            if address is None or address.identity in seen:
                continue
            seen.add(address.identity)
            response = await follow(address.request, self._fetch)
            final = self._rules.try_resolve(response.url, response.url) or address
            if final.identity != address.identity and final.identity in seen:
                continue
            seen.add(final.identity)
            sitemap, pages = await asyncio.to_thread(self._understand, response)
            if nesting < _MAX_NESTING:
                children = (self._rules.try_resolve(child, response.url) for child in sitemap.sitemaps)
                queue.extend((child.request, nesting + 1) for child in children if child)
            if sitemap.problem and (pages or url not in optional):
                self._tell(f"The sitemap {url} gave {len(pages):,} pages: {sitemap.problem}.")
            yield final.identity, pages

    async def _fetch(self, url: str) -> Response:
        own = host_of(url) in self._rules.hosts
        return await self._robots.refusal(url, own) or await self._client.fetch(url, read="all", limit=MAX_BYTES)

    def _understand(self, response: Response) -> tuple[Sitemap, list[Address]]:
        if not response.succeeded:
            answer = f"it answered {response.status_code}" if response.status_code else response.status
            return Sitemap(problem=answer), []
        if response.outcome is FetchStatus.TOO_LARGE:
            return Sitemap(problem="it is larger than 50 MB"), []
        sitemap = parse_sitemap(response.body or b"")
        addresses = [self._rules.try_resolve(loc, response.url) for loc in sitemap.pages if loc]
        if foreign := next((address for address in addresses if address and not address.internal), None):
            sitemap.problem = sitemap.problem or f"its URLs on other hosts, such as {foreign.host}, were left out"
        return sitemap, [address for address in addresses if address and address.is_page]
