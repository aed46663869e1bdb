"""Sends one request and reads its answer. Pace, retries and credentials are the client's."""

import errno
import ssl
from http.client import responses
from time import monotonic
from typing import Literal

import aiohttp
import certifi
from multidict import CIMultiDict
from yarl import URL

from crawler.errors import CrawlError
from crawler.fetch.network import GuardedResolver, PrivateAddressError
from crawler.fetch.response import Response, clean_text
from crawler.settings import Settings
from crawler.store.fields import FetchStatus

Read = Literal["html", "all", "nothing"]

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_MAX_HEADER_BYTES = 256 * 1024


class Transport:
    def __init__(self, settings: Settings) -> None:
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

    async def close(self) -> None:
        await self._session.close()

    async def trust(self, url: str) -> None:
        """The user typed this URL, so if it is on a private network, the crawl may be too."""
        await self._resolver.trust_if_private(URL(url, encoded=True).raw_host or "")

    async def send(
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
