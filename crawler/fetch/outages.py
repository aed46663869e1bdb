"""Notices when a whole site stops answering, so that a lost connection or a ban is not stored as its errors."""

from crawler.base.errors import TurnedAwayError
from crawler.base.messages import Message, Option
from crawler.fetch.client import Client, is_passing
from crawler.fetch.response import Response
from crawler.model.fields import FetchStatus

_CURE = Message(
    "Wait, or ask its owner to allow the crawler. Then use ", Option.RESUME, ", with a lower ", Option.RATE, "."
)
_FAILURES_BEFORE_PROBE = 25
_429S_OF_A_BAN = 100
_FAILURES_AT_THE_END = 3
# Firewalls ban with these, and a session that has run out gets them.
_REFUSALS = (401, 403)
_CUT_SHORT = (
    FetchStatus.RENDER_INCOMPLETE,
    FetchStatus.RENDER_TIMEOUT,
    FetchStatus.RENDER_FAILED,
    FetchStatus.ROBOTS_UNREACHABLE,
    FetchStatus.BLOCKED,
    FetchStatus.EXCLUDED,
)


def deserves_another_try(outcome: FetchStatus, status_code: int | None) -> bool:
    """Whether a resumed crawl or check should ask again."""
    return is_passing(outcome, status_code) or status_code in _REFUSALS or outcome in _CUT_SHORT


class OutageWatch:
    def __init__(self, client: Client, start_url: str) -> None:
        self._client, self._start_url = client, start_url
        self._failures_in_a_row = self._429s_in_a_row = 0

    async def see(self, response: Response) -> None:
        if response.outcome is FetchStatus.NOT_REACHED:
            raise TurnedAwayError(f"The site has banned the crawler: {response.status}. ", _CURE)
        # A ban may spare the pages that a cache holds, the start page among them.
        self._429s_in_a_row = self._429s_in_a_row + 1 if response.status_code == 429 else 0
        if self._429s_in_a_row >= _429S_OF_A_BAN:
            raise TurnedAwayError(
                f"The site has banned the crawler: {_429S_OF_A_BAN} pages in a row answered 429. ",
                _CURE,
                " If only one section answers so, keep it out with ",
                Option.BLOCK,
                ".",
            )
        self._failures_in_a_row = self._failures_in_a_row + 1 if _is_down(response) else 0
        if self._failures_in_a_row >= _FAILURES_BEFORE_PROBE:
            await self._probe()

    async def see_the_end(self) -> None:
        if self._failures_in_a_row >= _FAILURES_AT_THE_END:
            await self._probe()

    async def _probe(self) -> None:
        self._failures_in_a_row = 0
        if _is_down(answer := await self._client.fetch(self._start_url, read="nothing", is_urgent=True)):
            raise TurnedAwayError(
                "The site has stopped serving pages, its start page too (", answer.summary, "). ", _CURE
            )


def _is_down(response: Response) -> bool:
    return response.status_code is None or deserves_another_try(FetchStatus.OK, response.status_code)
