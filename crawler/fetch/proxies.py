"""Chooses the proxy for a request: the user's own, else the one that the usual variables name."""

from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from yarl import URL

from crawler.base.errors import CrawlError
from crawler.base.messages import Option
from crawler.fetch.network import ConnectTo, is_loopback


class Proxy(NamedTuple):
    url: URL
    source: str
    """The flag or variable that named it. Messages give only this, since the URL may hold a login."""


class Proxies:
    def __init__(self, given: str | None, connect_to: ConnectTo) -> None:
        self._given = _parse(given, Option.PROXY) if given else None
        self._connect_to = connect_to
        self._variables = getproxies_environment()
        self._exempt = self._variables.get("no", "").replace(",", " ").split()
        self._from_variables = lru_cache(maxsize=4096)(self._look_up)

    def choose(self, url: URL) -> Proxy | None:
        if self._given or not self._variables:
            return self._given
        return self._from_variables(url.scheme, url.raw_host or "", url.port or 0)

    def _look_up(self, scheme: str, host: str, port: int) -> Proxy | None:
        name = scheme if scheme in self._variables else "all"
        if name not in self._variables or not self._variables[name].strip():
            return None
        # A proxy elsewhere could reach neither this machine nor the address that the user chose.
        if is_loopback(host) or self._connect_to.target(host, port) or self._is_exempt(host, port):
            return None
        return _parse(self._variables[name].strip(), f"{name.upper()}_PROXY")

    def _is_exempt(self, host: str, port: int) -> bool:
        for entry in self._exempt:
            # The standard library knows neither ranges of addresses nor `*.example.com`.
            with suppress(ValueError):
                if ip_address(host) in ip_network(entry.strip("[]"), strict=False):
                    return True
            if proxy_bypass_environment(f"{host}:{port}", {"no": entry.removeprefix("*.")}):
                return True
        return False


def _parse(value: str, source: str) -> Proxy:
    with suppress(ValueError):
        url = URL(value if "://" in value else f"http://{value}")
        if url.scheme in ("http", "https") and url.raw_host and url.port and "@" not in url.path_qs + url.fragment:
            return Proxy(url, source)
    cause = "a SOCKS proxy, which linkatlas can't use" if value.lower().startswith("socks") else "no HTTP proxy"
    raise CrawlError(
        source,
        f" names {cause}. Give it a URL like http://proxy.example:3128, with any password "
        "percent-encoded, or leave it out to connect directly.",
    )
