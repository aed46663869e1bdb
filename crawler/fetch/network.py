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


def is_loopback(host: str) -> bool:
    return ip_address(host).is_loopback if is_ip(host) else host.rstrip(".").rpartition(".")[2] == "localhost"


class ConnectTo:
    """The addresses that the user chose for host names."""

    def __init__(self, setting: Mapping[str, str]) -> None:
        self._targets = {pattern.lower(): urlsplit("//" + target) for pattern, target in setting.items()}

    def target(self, host: str, port: int) -> ResolveResult | None:
        if is_ip(host):
            return None
        for pattern, target in self._targets.items():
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


class GuardedResolver(AbstractResolver):
    """Checks the very addresses that are then connected to, so a name can't change in between."""

    def __init__(self, connect_to: ConnectTo) -> None:
        self._connect_to = connect_to
        self._proxy_hosts: set[str] = set()
        self._system = ThreadedResolver()
        self._allow_private = False
        self._vetted: set[tuple[str, str | None]] = set()

    async def trust_if_private(self, host: str) -> None:
        """Open the private network when the user's own URL is on it."""
        self._allow_private |= await self._is_private(host)

    async def vet(self, host: str, proxy_host: str | None) -> None:
        """Refuse what `resolve` would not: an IP address as host, any host behind a proxy, and a proxy's own."""
        if self._allow_private:
            return
        if proxy_host and proxy_host not in self._proxy_hosts:
            self._proxy_hosts.add(proxy_host)
            self._vetted.clear()
        if (host, proxy_host) in self._vetted:
            return
        is_unguarded = is_ip(host) or proxy_host or host in self._proxy_hosts
        if (is_unguarded or is_loopback(host)) and await self._is_private(host):
            raise PrivateAddressError
        self._vetted.add((host, proxy_host))

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if target := self._connect_to.target(host, port):
            return [target]
        results = await self._system.resolve(host, port, family)
        trusted = self._allow_private or host in self._proxy_hosts
        if not trusted and any(is_private(result["host"]) for result in results):
            raise PrivateAddressError
        return results

    async def close(self) -> None:
        await self._system.close()

    async def _is_private(self, host: str) -> bool:
        if is_ip(host):
            return is_private(host)
        if self._connect_to.target(host, 0):
            return False
        if is_loopback(host):
            return True
        try:
            results = await self._system.resolve(host, 0, socket.AF_UNSPEC)
        except (OSError, UnicodeError):
            return False
        return any(is_private(result["host"]) for result in results)
