"""Decides what each request of one page gets."""

import asyncio
import re
from base64 import b64decode
from collections import Counter
from typing import Any

from crawler.fetch.client import is_passing
from crawler.fetch.response import Response
from crawler.render.gateway import ANALYTICS, Gateway, Load, Reply, make_reply
from crawler.urls import UrlRules, host_of

# The request by which prelude_holds.js stops the clock, with its length in milliseconds.
HOLD = re.compile(r"/\.linkatlas-hold\?(\d{1,4})$")
_MAX_REQUESTS = 1000
_MAX_SAME_REQUESTS = 10
_MAX_RELOADS = 2
_SHARED = ("Script", "Stylesheet")
_FETCHED = (*_SHARED, "Document", "XHR", "Fetch", "Other", "Preflight")
# An image is not loaded, but it must not seem broken: pages react to that, some by removing its link.
_PIXEL: Reply = {
    "responseCode": 200,
    "responseHeaders": [
        {"name": "content-type", "value": "image/gif"},
        {"name": "cache-control", "value": "max-age=86400"},
        {"name": "access-control-allow-origin", "value": "*"},
    ],
    "body": "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==",
}
# Python's names for the encodings that browsers know by another.
_CHARSETS = {
    "cp932": "shift_jis", "cp949": "euc-kr", "cp874": "windows-874", "big5hkscs": "big5", "euc_jp": "euc-jp",
    "iso2022_jp": "iso-2022-jp", "mac-roman": "macintosh", "mac-cyrillic": "x-mac-cyrillic",
    "iso8859-16": "iso-8859-16", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be",
}  # fmt: skip


class PageTraffic:
    def __init__(self, gateway: Gateway, rules: UrlRules, page: Response, encoding: str) -> None:
        self._gateway, self._rules, self._page = gateway, rules, page
        # The browser must read the bytes as the extractor did.
        self._content_type = f"{page.media_type or 'text/html'}; charset={_CHARSETS.get(encoding, encoding)}"
        self._navigations = 0
        self._counts: Counter[tuple[str, str, bytes | None]] = Counter()
        self._latest: dict[tuple[str, str, bytes | None], Load] = {}
        self._own_loads: list[Load] = []
        self._awaited: list[Load] = []
        self._cut_off: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.navigated_to: str | None = None
        self.response = page
        """The answer that the page was last loaded from."""
        self.lacks_something = False
        """Whether a file of the site's own failed to load, for a reason that may pass."""

    @property
    def is_queued(self) -> bool:
        """Whether the page is waiting for its turn at a host, which is not the page's own time."""
        return any(load.is_queued for load in self._awaited)

    @property
    def roots_with_credentials(self) -> tuple[str, ...]:
        return self._gateway.roots_with_credentials

    @property
    def is_cut_off(self) -> bool:
        return self._cut_off.done()

    def cut_off(self) -> None:
        """Fail the page's open and future requests."""
        if not self._cut_off.done():
            self._cut_off.set_result(None)
        for load in self._own_loads:
            load.answer.cancel()

    async def answer(self, request: dict[str, Any], kind: str, is_navigation: bool) -> Reply | None:
        """None fails the request."""
        url = request["url"]
        if is_navigation:
            if self._navigations == 0:
                return self._serve_page(url)
            if not self._same_page(url):
                self.navigated_to = self.navigated_to or url
                return None
            # Some pages set a cookie and reload.
            self._navigations += 1
            if self._navigations > 1 + _MAX_RELOADS:
                return None
        elif self._navigations == 0:
            # The tab's previous page is still asking.
            return None
        if hold := HOLD.search(url):
            await asyncio.wait((self._cut_off,), timeout=int(hold[1]) / 1000)
            return None
        if kind == "Image" or (kind == "Other" and request["headers"].get("Accept", "").startswith("image/")):
            return _PIXEL
        if kind not in _FETCHED or self.is_cut_off or not url.startswith("http") or ANALYTICS.match(url):
            return None
        # An event stream never ends, and the page's clock stands still while a request is open.
        if request["headers"].get("Accept") == "text/event-stream":
            return None
        load = self._load(request, kind)
        self._awaited.append(load)
        await asyncio.wait((load.answer, self._cut_off), return_when=asyncio.FIRST_COMPLETED)
        self._awaited.remove(load)
        if not load.answer.done() or load.answer.cancelled():
            return None
        response, reply = load.answer.result()
        if is_navigation and reply:
            self.response = response
        elif host_of(url) in self._rules.hosts and is_passing(response.outcome, response.status_code):
            self.lacks_something = True
        return reply

    def _serve_page(self, url: str) -> Reply | None:
        """The document is already here, so it is never downloaded twice."""
        if not self._same_page(url):
            return None
        self._navigations = 1
        return make_reply(self._page, {"content-type": self._content_type}) | {"responseCode": 200}

    def _same_page(self, url: str) -> bool:
        return self._rules.identity_of(url) == self._rules.identity_of(self._page.url)

    def _load(self, request: dict[str, Any], kind: str) -> Load:
        url, method = request["url"], request["method"]
        data = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ())) or None
        key = (method, url, data)
        self._counts[key] += 1
        # A page that keeps polling hears the last answer again, and the site is spared.
        if self._counts[key] <= _MAX_SAME_REQUESTS:
            if kind in _SHARED and method == "GET":
                self._latest[key] = self._gateway.load_shared(url, request["headers"])
            else:
                self._latest[key] = self._gateway.load(url, method, request["headers"], data)
                self._own_loads.append(self._latest[key])
            if len(self._latest) > _MAX_REQUESTS:
                self.cut_off()
        return self._latest[key]
