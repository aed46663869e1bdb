"""Makes the browser's requests for it, so that they keep the crawl's pace, robots.txt and address guard."""

import asyncio
import re
from base64 import b64encode
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from crawler.fetch.client import Client
from crawler.fetch.outages import deserves_another_try
from crawler.fetch.response import Response, clean_text
from crawler.fetch.robots import Robots
from crawler.store.fields import FetchStatus
from crawler.urls import UrlRules, host_of

# Where pages report visits. A crawl must not show up in the site's statistics.
ANALYTICS = re.compile(
    r"https?://([^/]+\.)?(google-analytics\.com|analytics\.google\.com|doubleclick\.net|googleadservices\.com"
    r"|googlesyndication\.com|hotjar\.(com|io)|clarity\.ms|bat\.bing\.com|api\.segment\.io|mixpanel\.com"
    r"|amplitude\.com|plausible\.io|usefathom\.com|mc\.yandex\.(ru|com)|scorecardresearch\.com|nr-data\.net"
    r"|cloudflareinsights\.com|ads\.linkedin\.com|analytics\.tiktok\.com|omtrdc\.net|xiti\.com|facebook\.com/tr)"
    r"(:\d+)?[/?]|https?://[^?]*/(g/collect|ccm/collect|matomo\.php|piwik\.php)(\?|$)"
)
_CACHE_BYTES = 200_000_000
# These describe the connection or the packed body, or would make the browser leave the page.
_DROPPED_ANSWER_HEADERS = frozenset(
    (
        "content-encoding",
        "content-length",
        "transfer-encoding",
        "connection",
        "content-disposition",
        "refresh",
    )
)
_DROPPED_REQUEST_HEADERS = frozenset(("host", "content-length", "connection", "accept-encoding", "user-agent"))

Reply = dict[str, Any]
"""The parameters of CDP's Fetch.fulfillRequest, less the request's id."""


def make_reply(response: Response, replaced: Mapping[str, str] | None = None) -> Reply:
    replaced = replaced or {}
    headers = [
        (name, response.location or "" if name.lower() == "location" else clean_text(value))
        for name, value in response.headers.items()
        if name.lower() not in _DROPPED_ANSWER_HEADERS and name.lower() not in replaced
    ]
    return {
        "responseCode": response.status_code,
        "responsePhrase": "OK",
        "responseHeaders": [{"name": name, "value": value} for name, value in (*headers, *replaced.items())],
        "body": b64encode(response.body or b"").decode(),
    }


class Answer(NamedTuple):
    response: Response
    reply: Reply | None
    """None if the request failed or was refused."""


@dataclass
class Load:
    """A request on its way."""

    answer: asyncio.Task[Answer]
    sent: asyncio.Event

    @property
    def is_queued(self) -> bool:
        return not (self.sent.is_set() or self.answer.done())


class Gateway:
    def __init__(
        self,
        client: Client,
        robots: Robots,
        rules: UrlRules,
        tell: Callable[[str], None],
        on_answer: Callable[[Response], None],
    ) -> None:
        self._client, self._robots, self._rules = client, robots, rules
        self._tell, self._on_answer = tell, on_answer
        self._shared: OrderedDict[tuple[str, str | None], Load] = OrderedDict()
        self._sizes: dict[tuple[str, str | None], int] = {}
        self._cached_bytes = 0
        self._told: set[tuple[FetchStatus, int | None]] = set()

    @property
    def roots_with_credentials(self) -> tuple[str, ...]:
        return self._client.roots_with_credentials

    def load(self, url: str, method: str, headers: Mapping[str, str], data: bytes | None) -> Load:
        sent = asyncio.Event()
        return Load(asyncio.create_task(self._fetch(url, method, headers, data, sent, shared=False)), sent)

    def load_shared(self, url: str, headers: Mapping[str, str]) -> Load:
        """A script or stylesheet, fetched once for all pages."""
        # The answer to a CORS request differs from a plain one.
        key = (url, headers.get("Origin"))
        if key in self._shared:
            self._shared.move_to_end(key)
        else:
            sent = asyncio.Event()
            task = asyncio.create_task(self._fetch(url, "GET", headers, None, sent, shared=True))
            task.add_done_callback(lambda _: self._keep_or_drop(key, task))
            self._shared[key] = Load(task, sent)
        return self._shared[key]

    def _keep_or_drop(self, key: tuple[str, str | None], task: asyncio.Task[Answer]) -> None:
        reply = None if task.cancelled() or task.exception() else task.result().reply
        if reply is None or deserves_another_try(FetchStatus.OK, reply["responseCode"]):
            self._shared.pop(key, None)
        elif key in self._shared:
            self._sizes[key] = 2 * len(reply["body"]) + 1000
            self._cached_bytes += self._sizes[key]
        while self._cached_bytes > _CACHE_BYTES:
            self._cached_bytes -= self._sizes.pop(self._shared.popitem(last=False)[0], 0)

    async def _fetch(
        self,
        url: str,
        method: str,
        headers: Mapping[str, str],
        data: bytes | None,
        sent: asyncio.Event,
        shared: bool,
    ) -> Answer:
        own_host = host_of(url) in self._rules.hosts
        response = await self._robots.refusal(url) if own_host else None
        if not own_host and self._client.gate(host_of(url)).is_backing_off:
            # It gets its pause, but the pages of the site do not wait for it.
            return Answer(Response(url, FetchStatus.NOT_REACHED, "Its host asked for a pause"), None)
        if response is None:
            response = await self._client.fetch(
                url,
                read="all",
                method=method,
                headers={
                    name: value for name, value in headers.items() if name.lower() not in _DROPPED_REQUEST_HEADERS
                },
                data=data,
                # A POST may have done its work, and a third party that is down would stall every page.
                retries=None if own_host and method == "GET" else 0,
                on_sent=sent,
            )
        if method == "GET":
            self._on_answer(response)
        # Pages ask for data that is not there, or not for guests, as a matter of course.
        is_routine = response.status_code in (401, 403, 404) and not shared
        if response.outcome is not FetchStatus.OK or (response.failed and not is_routine):
            self._tell_once(response)
        if response.outcome is not FetchStatus.OK:
            return Answer(response, None)
        if not shared:
            return Answer(response, make_reply(response))
        # Lets the tab keep it, compiled, from page to page. Its cookies belong to the first page alone.
        response.headers.popall("Set-Cookie", None)
        return Answer(
            response, make_reply(response, {"cache-control": "max-age=86400"} if response.succeeded else None)
        )

    def _tell_once(self, response: Response) -> None:
        if (kind := (response.outcome, response.status_code)) not in self._told:
            self._told.add(kind)
            self._tell(
                f"A page could not load {response.url}: {response.summary}. Any links that depend on it are missing. "
                "The resources dataset has every such case."
            )
