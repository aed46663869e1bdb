"""Requests that follow redirects."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from crawler.fetch.response import Response
from crawler.model.fields import MAX_REDIRECTS
from crawler.model.urls import UrlRules, host_of

Fetch = Callable[..., Awaitable[Response]]
_AS_WRITTEN = UrlRules(is_exact=True)


def next_hop(response: Response) -> str | None:
    """The URL to request after an HTTP redirect, tracking parameters and all."""
    address = response.redirect(_AS_WRITTEN)
    return address.request if address else None


async def follow(url: str, fetch: Fetch, limit: int = MAX_REDIRECTS) -> Response:
    """The last answer of a chain, which is still a redirect if the chain is too long."""
    response = await fetch(url)
    for _ in range(limit):
        if (target := next_hop(response)) is None:
            break
        response = await fetch(target)
    return response


async def fetch_page(fetch: Fetch, rules: UrlRules, url: str, set_cookies: Sequence[str] = ()) -> Response:
    """Fetch one page. A redirect that only sets a cookie or adds tracking leads to the same page."""
    set_cookies = list(set_cookies)
    response = await fetch(url, headers=_cookie_header(set_cookies))
    for _ in range(MAX_REDIRECTS):
        target = next_hop(response)
        if target is None or rules.identity_of(target) != rules.identity_of(url):
            break
        sent = _cookie_header(set_cookies)
        set_cookies += response.all_headers("Set-Cookie")
        if target == response.url and _cookie_header(set_cookies) == sent:
            break
        response = await fetch(target, headers=_cookie_header(set_cookies))
    if set_cookies:
        # The page's scripts need those cookies too. Its own come last, and so win.
        own = response.headers.popall("Set-Cookie", [])
        response.headers.extend(("Set-Cookie", header) for header in (*set_cookies, *own))
    return response


class CookieBounces:
    """Tells a loop from a page that sends its visitors elsewhere for a cookie, and then lets them in."""

    def __init__(self, rules: UrlRules) -> None:
        self._rules = rules
        self._hops: dict[str, tuple[str, list[str]]] = {}

    def see(self, identity: str, response: Response) -> list[str]:
        """If this redirect closes a loop, the cookies to ask its target with once more."""
        if (target := response.redirect(self._rules)) is None or target.identity == identity:
            return []
        self._hops[identity] = (target.identity, response.all_headers("Set-Cookie"))
        cookies: list[str] = []
        url = target.identity
        for _ in range(MAX_REDIRECTS):
            if url not in self._hops:
                break
            following, set_here = self._hops[url]
            cookies += set_here if host_of(url) == target.host else []
            if url == identity:
                return cookies
            url = following
        return []


def parse_cookies(pairs: Iterable[str]) -> dict[str, str]:
    """Of two cookies with one name, the later wins."""
    parts = (pair.partition("=") for pair in pairs if pair.strip())
    return {name.strip(): value.strip() for name, _, value in parts}


def cookies_set_by(response: Response) -> dict[str, str]:
    return _cookies_in(response.all_headers("Set-Cookie"))


def _cookies_in(set_cookies: Iterable[str]) -> dict[str, str]:
    return parse_cookies(header.partition(";")[0] for header in set_cookies)


def _cookie_header(set_cookies: Iterable[str]) -> dict[str, str]:
    cookies = _cookies_in(set_cookies)
    return {"Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())} if cookies else {}
