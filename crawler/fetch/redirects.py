"""Requests that follow redirects."""

from collections.abc import Awaitable, Callable

from crawler.fetch.response import Response
from crawler.store.fields import MAX_REDIRECTS
from crawler.urls import UrlRules

_AS_WRITTEN = UrlRules(tracking=())


def next_hop(response: Response) -> str | None:
    """The URL to request after an HTTP redirect, tracking parameters and all."""
    address = response.redirect(_AS_WRITTEN)
    return address.request if address else None


async def follow(url: str, fetch: Callable[[str], Awaitable[Response]], limit: int = MAX_REDIRECTS) -> Response:
    """The last answer of a chain, which is still a redirect if the chain is too long."""
    response = await fetch(url)
    for _ in range(limit):
        if (target := next_hop(response)) is None:
            break
        response = await fetch(target)
    return response


async def fetch_page(fetch: Callable[..., Awaitable[Response]], rules: UrlRules, url: str) -> Response:
    """Fetch one page. A redirect that only sets a cookie or adds tracking leads to the same page."""
    cookies: dict[str, str] = {}
    set_cookies: list[str] = []
    response = await fetch(url)
    for _ in range(MAX_REDIRECTS):
        target = next_hop(response)
        if target is None or _identity(rules, target) != _identity(rules, url):
            break
        before = dict(cookies)
        for header in response.all_headers("Set-Cookie"):
            name, _, value = header.partition(";")[0].partition("=")
            cookies[name.strip()] = value.strip()
            set_cookies.append(header)
        if target == response.url and cookies == before:
            break
        cookie = "; ".join(f"{name}={value}" for name, value in cookies.items())
        response = await fetch(target, headers={"Cookie": cookie} if cookie else None)
    # The page's scripts need those cookies too.
    response.headers.extend(("Set-Cookie", header) for header in set_cookies)
    return response


def _identity(rules: UrlRules, url: str) -> str | None:
    address = rules.try_resolve(url, url)
    return address.identity if address else None
