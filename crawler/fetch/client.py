"""The one HTTP client. Pages, robots.txt, sitemaps, checks and the browser's requests all go through it."""

import asyncio
import errno
import ssl
from base64 import b64encode
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import responses
from time import monotonic
from typing import Literal, Self

import aiohttp
import certifi
from multidict import CIMultiDict
from yarl import URL

from crawler.errors import CrawlError
from crawler.fetch.gate import HostGate
from crawler.fetch.network import GuardedResolver, PrivateAddressError
from crawler.fetch.redirects import parse_cookies
from crawler.fetch.response import Response, clean_text
from crawler.settings import Settings
from crawler.store.fields import FetchStatus
from crawler.urls import host_of

Read = Literal["html", "all", "nothing"]

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_MAX_HEADER_BYTES = 256 * 1024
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
        self._resolver = GuardedResolver(settings.connect_to, settings.proxy)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, resolver=self._resolver, ttl_dns_cache=300, ssl=_tls_context(settings.ca_file)
            ),
            # Like a search engine, start each page with no cookies: results then don't depend on order.
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": settings.user_agent, "Accept": _ACCEPT},
            timeout=aiohttp.ClientTimeout(total=settings.timeout),
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=1000,
            proxy=settings.proxy,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def trust(self, url: str) -> None:
        """The user typed this URL, so if it is on a private network, the crawl may be too."""
        await self._resolver.trust_if_private(URL(url, encoded=True).raw_host or "")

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
                response = await self._send(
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

    async def _send(
        self, url: str, method: str, headers: CIMultiDict[str], data: bytes | None, read: Read, limit: int
    ) -> Response:
        response = Response(url, FetchStatus.OK, "")
        started = monotonic()
        try:
            target = URL(url, encoded=True)
            await self._resolver.vet(target.raw_host or "")
            async with self._session.request(
                method, target, headers=headers, data=data, allow_redirects=False
            ) as answer:
                response.status_code = answer.status
                response.status = clean_text(answer.reason or "") or responses.get(answer.status, "")
                response.headers = answer.headers.copy()
                if read == "all" or (read == "html" and response.may_be_html):
                    await _read_body(answer, response, limit)
        except (aiohttp.ClientError, OSError, ValueError, PrivateAddressError) as error:
            response.outcome, response.status = _classify(error)
        if response.status_code is not None:
            response.load_time = round((monotonic() - started) * 1000)
        return response


def is_passing(outcome: FetchStatus, status_code: int | None) -> bool:
    """Whether asking again might give another result."""
    return status_code in _PASSING_CODES or outcome in _PASSING_FAILURES


async def _read_body(answer: aiohttp.ClientResponse, response: Response, limit: int) -> None:
    """Keep what arrives, up to the limit, and flag a body that is not whole."""
    chunks: list[bytes] = []
    size = 0
    try:
        async for chunk in answer.content.iter_any():
            chunks.append(chunk)
            size += len(chunk)
            if size > limit:
                response.outcome = FetchStatus.TOO_LARGE
                break
    except TimeoutError:
        response.outcome = FetchStatus.TIMEOUT
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError):
        response.outcome = FetchStatus.TRUNCATED
    response.body = b"".join(chunks)[:limit]


def _classify(error: Exception) -> tuple[FetchStatus, str]:
    match error:
        case PrivateAddressError():
            return FetchStatus.PRIVATE_ADDRESS, "Not requested: the address is private"
        case TimeoutError():
            return FetchStatus.TIMEOUT, "No answer in time"
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return FetchStatus.CONNECTION_FAILED, "The proxy made no connection"
        case aiohttp.ClientConnectorDNSError() | UnicodeError() | aiohttp.InvalidURL():
            return FetchStatus.DNS_ERROR, "The host name was not found"
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "not trusted")
            return FetchStatus.TLS_ERROR, f"Bad TLS certificate: {reason}"
        case aiohttp.ClientSSLError():
            return FetchStatus.TLS_ERROR, "The TLS handshake failed"
        case OSError(errno=errno.EMFILE | errno.ENFILE):
            # Our own shortage must not be recorded as the site's fault.
            raise CrawlError("This machine ran out of open files. Lower --concurrency and resume.")
        case aiohttp.ClientConnectorError():
            return FetchStatus.CONNECTION_FAILED, "The server refused the connection or can't be reached"
        case aiohttp.ClientConnectionError() | OSError():
            return FetchStatus.CONNECTION_RESET, "The server closed the connection"
        case _:
            return FetchStatus.INVALID_RESPONSE, "The answer was not valid HTTP"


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


def _tls_context(ca_file: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python from python.org has no system certificates on macOS.
    context.load_verify_locations(certifi.where())
    # Browsers accept certificates that Python 3.13's strict mode refuses.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except ssl.SSLError:
            raise CrawlError(f"ca_file: {ca_file} holds no certificate in PEM format.") from None
    return context
