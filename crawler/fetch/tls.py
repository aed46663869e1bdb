"""Makes the TLS connections that a browser would, and says why one failed. Certificates are always verified."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from enum import StrEnum
from functools import lru_cache
from typing import Any, TypeVar

import aiohttp
import certifi
from cachetools import LRUCache

from crawler.base.errors import CrawlError
from crawler.base.logs import log
from crawler.fetch.certificates import Details, Intermediate, intermediates_in, missing_issuer_urls
from crawler.fetch.response import Response
from crawler.model.broken import MAY_WORK
from crawler.model.fields import FetchStatus

T = TypeVar("T")

# These are what browsers offer. With DHE among them, old servers would choose it, and a key that is too short.
_CIPHERS = "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:kRSA+AESGCM:kRSA+AES:!AESCCM"
# Python names this option only from 3.12 on.
_LEGACY_SERVER_CONNECT = 0x4
MAX_ISSUER_FILES = 4


class TlsFault(StrEnum):
    """The `status` of a `tls_error`. The rule for "broken" tells by its last words that a link may work."""

    UNKNOWN_ISSUER = (
        f"Bad TLS certificate: an intermediate certificate is missing, or its authority is a private one. {MAY_WORK}"
    )
    WEAK_KEY = f"Bad TLS certificate: its key is too short to be safe. {MAY_WORK}"
    WEAK_HANDSHAKE = f"The server signs its TLS handshake in a way that is no longer safe. {MAY_WORK}"
    CLIENT_CERTIFICATE = f"The server asks for a TLS client certificate. {MAY_WORK}"
    SELF_SIGNED = "Bad TLS certificate: it is self-signed, or its root is not trusted"
    OUT_OF_DATE = "Bad TLS certificate: it has expired or is not yet valid"
    WRONG_HOST = "Bad TLS certificate: it is for another host"
    NOT_TLS = "The server does not speak TLS on this port"
    OLD_VERSION = "The server offers only versions of TLS before 1.2"
    HANDSHAKE = "The TLS handshake failed"


# The numbers are OpenSSL's X509_V_ERR codes, and the words are its reasons.
_FAULTS: dict[int | str | None, TlsFault] = {
    **dict.fromkeys((2, 20, 21), TlsFault.UNKNOWN_ISSUER),
    **dict.fromkeys((9, 10), TlsFault.OUT_OF_DATE),
    **dict.fromkeys((18, 19), TlsFault.SELF_SIGNED),
    **dict.fromkeys((62, 64), TlsFault.WRONG_HOST),
    **dict.fromkeys((66, 67), TlsFault.WEAK_KEY),
    **dict.fromkeys(("WRONG_SIGNATURE_TYPE", "LEGACY_SIGALG_DISALLOWED_OR_UNSUPPORTED"), TlsFault.WEAK_HANDSHAKE),
    **dict.fromkeys(("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG"), TlsFault.NOT_TLS),
    **dict.fromkeys(("UNSUPPORTED_PROTOCOL", "TLSV1_ALERT_PROTOCOL_VERSION"), TlsFault.OLD_VERSION),
    "TLSV13_ALERT_CERTIFICATE_REQUIRED": TlsFault.CLIENT_CERTIFICATE,
}
_UNTRUSTED = (TlsFault.UNKNOWN_ISSUER, TlsFault.SELF_SIGNED)


def describe(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return str(_FAULTS.get(error.verify_code, f"Bad TLS certificate: {error.verify_message}"))
    return str(_FAULTS.get(getattr(error, "reason", None), TlsFault.HANDSHAKE))


class Tls:
    def __init__(self, ca_file: str | None, download: Callable[[str], Coroutine[Any, Any, Response]]) -> None:
        """`download` must keep the address guard, since any server can name any URL in its certificate."""
        self._ca_file, self._download = ca_file, download
        self._context_with = lru_cache(maxsize=64)(self._new_context)
        self._usual = self._context_with(())
        self._by_host: LRUCache[str, ssl.SSLContext] = LRUCache(256)
        self._downloads: LRUCache[str, asyncio.Task[Response]] = LRUCache(256)

    async def close(self) -> None:
        for download in self._downloads.values():
            download.cancel()
        await asyncio.gather(*self._downloads.values(), return_exceptions=True)

    async def connect(self, host: str, request: Callable[[ssl.SSLContext], Awaitable[T]]) -> T:
        """Make the request. If the host's authority is not known, try the other ways that a browser has."""
        try:
            return await request(self._by_host.get(host, self._usual))
        except aiohttp.ClientConnectorCertificateError as error:
            if describe(error.certificate_error) not in _UNTRUSTED:
                raise
            failure = error
        async for context in self._other_contexts(getattr(failure.certificate_error, "chain", [])):
            try:
                answer = await request(context)
            except aiohttp.ClientConnectorCertificateError as error:
                # The system's verifier has codes of its own, so only ours can give a better cause.
                if context.sslobject_class is _ChainKeeper and describe(error.certificate_error) not in _UNTRUSTED:
                    raise
            else:
                self._by_host[host] = context
                return answer
        raise failure

    async def _other_contexts(self, sent: list[Details]) -> AsyncIterator[ssl.SSLContext]:
        """Contexts with more and more of the missing intermediates, and last the system's own."""
        found: list[Intermediate] = []
        asked: dict[str, Response] = {}
        for _ in range(MAX_ISSUER_FILES):
            urls = missing_issuer_urls([*sent, *(intermediate.details for intermediate in found)])
            if (url := next((url for url in urls if url not in asked), None)) is None:
                break
            asked[url] = await self._download_once(url)
            log.debug("GET %s, for a certificate that a server left out: %s", url, asked[url].summary)
            if more := list(intermediates_in(asked[url].body or b"")):
                found += more
                yield self._context_with(tuple(intermediate.der for intermediate in found))
        # macOS and Windows would ask for those URLs themselves, with no guard.
        if all(answer.outcome is not FetchStatus.PRIVATE_ADDRESS for answer in asked.values()):
            yield _system_context()

    async def _download_once(self, url: str) -> Response:
        if url not in self._downloads:
            self._downloads[url] = asyncio.create_task(self._download(url))
        answer = await asyncio.shield(self._downloads[url])
        if answer.failed or answer.outcome is not FetchStatus.OK:
            self._downloads.pop(url, None)
        return answer

    def _new_context(self, intermediates: Iterable[bytes]) -> ssl.SSLContext:
        context = _like_a_browser(ssl.create_default_context())
        context.sslobject_class = _ChainKeeper
        # Python from python.org has no system certificates on macOS.
        context.load_verify_locations(certifi.where())
        if self._ca_file:
            try:
                context.load_verify_locations(self._ca_file)
            except ssl.SSLError:
                raise CrawlError(f"ca_file: {self._ca_file} holds no certificate in PEM format.") from None
        for der in intermediates:
            # Without this flag, an intermediate counts only if it leads to a trusted root.
            context.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN
            context.load_verify_locations(cadata=der)
        return context


class _ChainKeeper(ssl.SSLObject):
    """Adds the server's certificates to the error, so that no unverified connection is needed to see them."""

    def do_handshake(self) -> None:
        try:
            super().do_handshake()
        except ssl.SSLCertVerificationError as error:
            # The public method, from Python 3.13 on, gives only bytes, which the standard library can't read.
            sent = self._sslobj.get_unverified_chain() or ()  # type: ignore[attr-defined]
            error.chain = [certificate.get_info() for certificate in sent]  # type: ignore[attr-defined]
            raise


def _system_context() -> ssl.SSLContext:
    """This is only the last resort, since it adds milliseconds to each connection and holds up all others meanwhile."""
    import truststore

    return _like_a_browser(truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def _like_a_browser(context: ssl.SSLContext) -> ssl.SSLContext:
    context.set_ciphers(_CIPHERS)
    context.options |= _LEGACY_SERVER_CONNECT
    # Browsers accept certificates that Python 3.13's strict mode refuses.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
