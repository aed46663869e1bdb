"""The one HTTP client. Pages, robots.txt, sitemaps, checks and the browser's requests all go through it."""

import asyncio
from base64 import b64encode
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Self

from multidict import CIMultiDict

from crawler.fetch.gate import HostGate
from crawler.fetch.redirects import parse_cookies
from crawler.fetch.response import Response
from crawler.fetch.transport import Read, Transport
from crawler.settings import Settings
from crawler.store.fields import FetchStatus
from crawler.urls import host_of

_LONGEST_WAIT = 120.0
_OVERLOADED = (429, 503)
_PASSING_CODES = (*_OVERLOADED, 500, 502, 504, 520, 521, 522, 523, 524)
_PASSING_FAILURES = (
    FetchStatus.TIMEOUT,
    FetchStatus.DNS_ERROR,
    FetchStatus.CONNECTION_FAILED,
    FetchStatus.CONNECTION_RESET,
    FetchStatus.TRUNCATED,
)


class Client:
    """Sends requests at each host's pace. A failure comes back as a Response, never as an exception."""

    def __init__(self, settings: Settings, other_host_rate: float | None = None) -> None:
        self._settings = settings
        self._other_host_rate = other_host_rate
        self._gates: dict[str, HostGate] = {}
        self.roots_with_credentials: tuple[str, ...] = ()
        self._own_hosts: set[str] = set()
        self._credentials = _credential_headers(settings)
        self._transport = Transport(settings)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.close()

    async def trust(self, url: str) -> None:
        await self._transport.trust(url)

    def own(self, host: str) -> None:
        self._own_hosts.add(host)

    def send_credentials_to(self, host: str, start_url: str) -> None:
        """Unencrypted only if the crawl itself started that way."""
        schemes = ("https", "http") if start_url.startswith("http:") else ("https",)
        roots = (*self.roots_with_credentials, *(f"{scheme}://{host}/" for scheme in schemes))
        self.roots_with_credentials = tuple(dict.fromkeys(roots))

    def gate(self, host: str) -> HostGate:
        if host not in self._gates:
            rate, concurrency = self._settings.rate, self._settings.concurrency
            if self._other_host_rate and rate and host not in self._own_hosts:
                rate, concurrency = min(rate, self._other_host_rate), min(concurrency, 2)
            self._gates[host] = HostGate(rate, concurrency)
        return self._gates[host]

    async def fetch(
        self,
        url: str,
        *,
        read: Read = "html",
        limit: int | None = None,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        data: bytes | None = None,
        retries: int | None = None,
        on_sent: asyncio.Event | None = None,
    ) -> Response:
        """One URL, with bounded retries. Redirects are not followed."""
        gate = self.gate(host_of(url))
        sent_headers = self._headers_for(url, headers or {})
        retries = self._settings.retries if retries is None else retries
        for attempt in range(retries + 1):
            async with gate:
                if on_sent:
                    on_sent.set()
                response = await self._transport.send(
                    url, method, sent_headers, data, read, limit or self._settings.max_page_bytes
                )
                wait = _retry_after(response) or 0.5 * 2**attempt
                if response.status_code in _OVERLOADED:
                    gate.back_off(wait)
                elif response.status_code is not None:
                    gate.recover()
            if not is_passing(response.outcome, response.status_code) or attempt == retries:
                break
            await asyncio.sleep(wait)
        return response

    def _headers_for(self, url: str, headers: Mapping[str, str]) -> CIMultiDict[str]:
        merged = CIMultiDict(headers)
        if self._credentials and url.startswith(self.roots_with_credentials):
            both = f"{self._credentials.get('Cookie', '')};{merged.get('Cookie', '')}"
            merged.update(self._credentials)
            if cookies := parse_cookies(both.split(";")):
                merged["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        return merged


def is_passing(outcome: FetchStatus, status_code: int | None) -> bool:
    """Whether asking again might give another result."""
    return status_code in _PASSING_CODES or outcome in _PASSING_FAILURES


def _retry_after(response: Response) -> float | None:
    value = response.header("Retry-After")
    if value is None:
        return None
    try:
        seconds = (
            int(value) if value.isdecimal() else (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        )
    except (TypeError, ValueError):
        return None
    return min(max(seconds, 0), _LONGEST_WAIT)


def _credential_headers(settings: Settings) -> CIMultiDict[str]:
    headers = CIMultiDict(settings.headers)
    if settings.cookies:
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in settings.cookies.items())
    if settings.basic_auth:
        headers["Authorization"] = "Basic " + b64encode(settings.basic_auth.encode()).decode()
    return headers
