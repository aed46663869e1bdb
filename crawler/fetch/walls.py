"""Notices a wall: one answer, such as a challenge or a login form, that comes in the place of every page.

Answers that look alike prove nothing, since soft 404s and thin pages do too. The proof is that pages which were
served before now give that answer as well.
"""

import asyncio
import re
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial

from cachetools import LRUCache

from crawler.errors import TurnedAwayError
from crawler.fetch.client import Client, is_passing
from crawler.fetch.likeness import Outline, are_copies, title_of
from crawler.fetch.redirects import cookies_set_by, fetch_page, next_hop
from crawler.fetch.response import Response
from crawler.fetch.sign_out import offers_sign_out
from crawler.logs import log
from crawler.store.fields import FetchStatus
from crawler.urls import UrlRules, host_of

_MARKS = (("cf-mitigated", "challenge"), ("x-vercel-mitigated", "challenge"), ("x-amzn-waf-action", "c"))
_LOGIN = re.compile(r"log-?[io]n|sign[_-]?in|auth|sso|session", re.IGNORECASE)
_LONG_RUN = 8
_MOST_UNCHECKED = 1000
_LONGEST_HOLD = 2.0
_KEPT_PAGES = 4
_PAGES_OF_A_LINKED_SITE = 3
_ASK_THE_OWNER = "Ask the site's owner to allow the crawler, by its user agent or its address, and then use --resume."


_SIGNED_OUT = Outline(0, 0, "a page with no sign-out link")


def is_marked_challenge(response: Response) -> bool:
    """Some firewalls say so in a header."""
    return any(response.headers.get(name, "").lower().startswith(value) for name, value in _MARKS)


def blocked(url: str) -> Response:
    """What is recorded of a page that a wall hid. The wall's status code is not the page's."""
    return Response(url, FetchStatus.BLOCKED, "A challenge or a login came in its place")


class WallWatch:
    def __init__(
        self,
        client: Client,
        rules: UrlRules,
        cookies: Mapping[str, str],
        served_before: list[str],
        on_blocked: Callable[[int], None],
    ) -> None:
        """`on_blocked` gets the id of each page that turns out to have been the wall."""
        self._client, self._rules, self._cookies, self._on_blocked = client, rules, cookies, on_blocked
        self._served: OrderedDict[Outline, str] = OrderedDict(map(_restored, served_before))
        self._has_sign_out = any(outline.offers_sign_out for outline in self._served)
        self._lost_a_cookie = False
        self._unchecked: deque[tuple[int, Outline]] = deque(maxlen=2 * _MOST_UNCHECKED)
        self._latest: tuple[Outline, Response] | None = None
        self._answers = self._run = self._fetching = self._next_early_check = 0
        self._runs_to_check: LRUCache[Outline, int] = LRUCache(1000)
        self._held: dict[asyncio.Future[None], int] = {}
        self._checking = asyncio.Lock()
        self._stop: TurnedAwayError | None = None
        self._blocked: set[int] = set()

    @property
    def served(self) -> list[str]:
        """Some pages that were served, with their outlines, for a resumed crawl to compare with."""
        return [f"{url} {outline}" for outline, url in self._served.items()]

    def has_blocked(self, url_id: int) -> bool:
        return url_id in self._blocked

    @contextmanager
    def fetching(self) -> Iterator[None]:
        """Held answers wait for the pages that are being fetched, and for no others."""
        self._fetching += 1
        try:
            yield
        finally:
            self._fetching -= 1
            for hold, until in self._held.items():
                if (self._answers + 1 >= until or not self._fetching) and not hold.done():
                    hold.set_result(None)

    async def see(self, url_id: int, response: Response) -> None:
        """Raise if this answer is a wall. A doubtful one is held meanwhile, so that its scripts and links are unused."""
        if self._stop:
            raise self._stop
        if (outline := self._outline(response)) is None:
            return
        is_page = response.succeeded and outline is not _SIGNED_OUT and not is_marked_challenge(response)
        is_repeated = (
            self._latest is not None
            and self._latest[0] == outline
            and not (is_page and self._others(outline) and not are_copies(self._latest[1], response))
        )
        self._answers += 1
        self._run = self._run + 1 if is_repeated else 1
        self._latest = (outline, response)
        self._unchecked.append((url_id, outline))
        self._lost_a_cookie |= any(_deletes(response, name) for name in self._cookies)
        if is_page and not is_repeated and (outline.links or not self._served):
            self._keep(outline, response.url)
        elif self._others(outline) and self._run_to_check(outline) - self._run < _LONG_RUN:
            await self._hold()
            await self._check(outline)

    async def see_the_end(self) -> None:
        if self._latest and self._unchecked:
            await self._check(self._latest[0], is_the_end=True)

    def _keep(self, outline: Outline, url: str) -> None:
        if outline.offers_sign_out and not self._has_sign_out:
            # From now on a page without that link may mean that the login is lost, so only those with one compare.
            self._has_sign_out = True
            self._served.clear()
        self._served[outline] = url
        self._served.move_to_end(outline)
        if len(self._served) > _KEPT_PAGES:
            self._served.popitem(last=False)

    def _others(self, outline: Outline) -> list[tuple[Outline, str]]:
        """The served pages that looked different, the latest first."""
        return [(other, url) for other, url in reversed(self._served.items()) if other != outline]

    def _run_to_check(self, outline: Outline) -> int:
        return self._runs_to_check.get(outline) or _long_run(outline)

    async def _hold(self) -> None:
        if self._fetching and self._run < _LONG_RUN:
            hold = asyncio.get_running_loop().create_future()
            self._held[hold] = self._answers + _LONG_RUN
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(hold, _LONGEST_HOLD)
            finally:
                del self._held[hold]

    async def _check(self, outline: Outline, is_the_end: bool = False) -> None:
        async with self._checking:
            if not self._stop and self._latest and self._latest[0] == outline and self._is_due(is_the_end):
                response, run, checked = self._latest[1], self._run, len(self._unchecked)
                if await self._has_replaced_others(outline, response):
                    self._stop = TurnedAwayError(self._explain(response))
                    self._blocked = {url_id for url_id, other in self._unchecked if other == outline}
                    for url_id in self._blocked:
                        self._on_blocked(url_id)
                else:
                    longest = max(run, self._run_to_check(outline))
                    self._runs_to_check[outline] = min(4 * longest, run + _MOST_UNCHECKED)
                    self._next_early_check = 2 * self._answers + 20
                    for _ in range(min(checked, len(self._unchecked))):
                        self._unchecked.popleft()
        if self._stop:
            raise self._stop

    def _is_due(self, is_the_end: bool) -> bool:
        """Each check costs a request, so a healthy site gets fewer and fewer."""
        assert self._latest is not None
        outline, response = self._latest
        if not self._others(outline):
            return False
        if self._run >= (_long_run(outline) if is_the_end else self._run_to_check(outline)):
            return True
        # A small site, or a chain of pages, ends before a long run can form.
        is_early_due = is_the_end or (outline not in self._runs_to_check and self._answers >= self._next_early_check)
        return is_early_due and self._is_odd(outline, response)

    def _is_odd(self, outline: Outline, response: Response) -> bool:
        if self._client.has_credentials and (outline is _SIGNED_OUT or _asks_for_login(response)):
            return True
        if sum(other.links > 0 for other, _ in self._others(outline)) < _PAGES_OF_A_LINKED_SITE:
            return False
        if target := next_hop(response):
            return self._run > 1 or "?" in target or host_of(target) not in self._rules.hosts
        return response.status_code not in (404, 410) and (self._run > 1 or outline.links <= 1)

    async def _has_replaced_others(self, outline: Outline, wall: Response) -> bool:
        """Two pages must have turned, if we know two, since one may merely have been deleted."""
        wants_login = self._client.has_credentials and _asks_for_login(wall)
        for before, url in self._others(outline)[:2]:
            answer = await fetch_page(partial(self._client.fetch, is_urgent=True), self._rules, url)
            now = self._outline(answer)
            log.info("%d answers in a row were [%s]. %s was [%s], and is [%s].", self._run, outline, url, before, now)
            # A page that guests may see stays, but loses the members' links.
            has_shrunk = wants_login and now is not None and (now.links < before.links or self._lost_a_cookie)
            if now != outline and not has_shrunk:
                return False
        return True

    def _explain(self, wall: Response) -> str:
        target = next_hop(wall)
        title = title_of(wall)
        answer = f"a redirect to {target.partition('?')[0]}" if target else wall.summary + (title and f", “{title}”")
        is_login = self._has_sign_out or _asks_for_login(wall) or b"password" in (wall.body or b"")
        if self._client.has_credentials and is_login and not is_marked_challenge(wall):
            return (
                f"The login was lost: pages that were served before now give {answer}. Sign in again, and use "
                "--resume with the new credentials. If a link ended the login, keep it out with --block."
            )
        return (
            f"The site has stopped serving pages: even those that it served before now give {answer}. {_ASK_THE_OWNER}"
        )

    def _outline(self, response: Response) -> Outline | None:
        """None for an answer that is no page, and for a failure that may pass."""
        code = response.status_code
        if is_marked_challenge(response):
            return Outline(code or 0, 0, "a challenge")
        if code is None or is_passing(response.outcome, code) or (response.succeeded and not response.is_page):
            return None
        body = response.body or b""
        is_for_members = (
            self._client.has_credentials and response.succeeded and offers_sign_out(body.decode("utf-8", "replace"))
        )
        if self._has_sign_out and not is_for_members:
            return _SIGNED_OUT
        return Outline.of(response, is_for_members)


def _long_run(outline: Outline) -> int:
    """Broken links come in batches, and few walls say 404."""
    return 4 * _LONG_RUN if outline.status_code in (404, 410) else _LONG_RUN


def _asks_for_login(response: Response) -> bool:
    target = next_hop(response)
    return _LOGIN.search(target) is not None if target else response.status_code in (401, 403)


def _deletes(response: Response, cookie: str) -> bool:
    return cookies_set_by(response).get(cookie) in ("", '""', "deleted")


def _restored(text: str) -> tuple[Outline, str]:
    url, _, outline = text.partition(" ")
    return Outline.from_text(outline), url
