"""Where connections may go: `connect_to` overrides, and no private address on a public site's word."""

import socket
from collections.abc import Mapping
from fnmatch import fnmatchcase
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit

from aiohttp import ThreadedResolver
from aiohttp.abc import AbstractResolver, ResolveResult


class PrivateAddressError(Exception):
    """The host is on this machine or its network, and the crawl did not start there."""


def is_private(address: str) -> bool:
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address) and ip.ipv4_mapped:
        ip = ip.ipv4_mapped
    return not ip.is_global or ip.is_multicast


def is_ip(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


class GuardedResolver(AbstractResolver):
    """Checks the very addresses that are then connected to, so a name can't change in between."""

    def __init__(self, connect_to: Mapping[str, str], proxy: str | None) -> None:
        self._connect_to = {pattern.lower(): urlsplit("//" + target) for pattern, target in connect_to.items()}
        self._proxy_host = urlsplit(proxy).hostname if proxy else None
        self._system = ThreadedResolver()
        self._allow_private = False
        self._vetted: set[str] = set()

    async def trust_if_private(self, host: str) -> None:
        """Open the private network when the user's own URL is on it."""
        self._allow_private |= await self._is_private(host)

    async def vet(self, host: str) -> None:
        """Refuse what `resolve` never sees: an IP address as host, and any host behind a proxy."""
        if self._allow_private or host in self._vetted:
            return
        if (is_ip(host) or self._proxy_host) and await self._is_private(host):
            raise PrivateAddressError
        self._vetted.add(host)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if override := self._override(host, port):
            return [override]
        results = await self._system.resolve(host, port, family)
        trusted = self._allow_private or host == self._proxy_host
        if not trusted and any(is_private(result["host"]) for result in results):
            raise PrivateAddressError
        return results

    async def close(self) -> None:
        await self._system.close()

    async def _is_private(self, host: str) -> bool:
        if is_ip(host):
            return is_private(host)
        if self._override(host, 0):
            return False
        try:
            results = await self._system.resolve(host, 0, socket.AF_UNSPEC)
        except (OSError, UnicodeError):
            return False
        return any(is_private(result["host"]) for result in results)

    def _override(self, host: str, port: int) -> ResolveResult | None:
        for pattern, target in self._connect_to.items():
            if target.hostname and (fnmatchcase(host, pattern) or fnmatchcase(f"{host}:{port}", pattern)):
                return ResolveResult(
                    hostname=host,
                    host=target.hostname,
                    port=target.port or port,
                    family=socket.AF_INET6 if ":" in target.hostname else socket.AF_INET,
                    proto=0,
                    flags=socket.AI_NUMERICHOST,
                )
        return None
