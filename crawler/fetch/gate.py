"""Politeness to one host: how many requests at once, how often, and which goes next."""

import asyncio
from collections import deque
from time import monotonic

_SLOWEST_INTERVAL = 10.0
_FIRST_PENALTY = 0.1
_PENALTY_AFTER_OUTAGE = 1.0
# A busy machine wakes us late. So much of that is made up for, or the crawl would fall below its rate.
_CATCH_UP = 0.02


class HostGate:
    """Enter it before each request, and leave it afterwards. Waiting here is no part of any timeout."""

    def __init__(self, rate: float, concurrency: int) -> None:
        self._interval = 1 / rate if rate else 0.0
        self._penalty = 0.0
        self._last_start = float("-inf")
        self._closed_until = 0.0
        self._free_slots = concurrency
        self._urgent: deque[asyncio.Future[bool]] = deque()
        self._ordinary: deque[asyncio.Future[bool]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def enter(self, is_urgent: bool) -> bool:
        """Wait for a turn. It is False if the request was sent away instead, and then needs no `leave`."""
        turn: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        (self._urgent if is_urgent else self._ordinary).append(turn)
        self._admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and turn.result():
                self.leave()
            raise

    def leave(self) -> None:
        self._free_slots += 1
        self._admit()

    def send_all_away(self) -> None:
        for queue in (self._urgent, self._ordinary):
            while queue:
                if not (turn := queue.popleft()).done():
                    turn.set_result(False)

    @property
    def pause(self) -> float:
        """The seconds for which the host is still to be left alone."""
        return max(self._closed_until - monotonic(), 0)

    @property
    def delay(self) -> float:
        """The seconds that the next request must wait because the host was overloaded."""
        return max(self._last_start + self._penalty - monotonic(), self.pause)

    @property
    def interval(self) -> float:
        return self._interval

    def keep_delay(self, seconds: float) -> None:
        self._interval = max(self._interval, seconds)

    def back_off(self, seconds: float) -> None:
        """The host is overloaded: everyone waits, and then goes slower."""
        now = monotonic()
        # Requests that were refused together count as one complaint.
        if now >= self._closed_until:
            self._penalty = min(max(2 * self._penalty, 2 * self._interval, _FIRST_PENALTY), _SLOWEST_INTERVAL)
        self._closed_until = max(self._closed_until, now + seconds)

    def recover(self, fully: bool = False) -> None:
        self._penalty = 0.0 if fully or self._penalty < 0.001 else min(self._penalty * 0.9, _PENALTY_AFTER_OUTAGE)

    def _admit(self, catch_up: float = 0.0) -> None:
        while self._free_slots and (queue := self._urgent or self._ordinary):
            if queue[0].done():
                queue.popleft()
                continue
            now, due = monotonic(), max(self._closed_until, self._last_start + max(self._interval, self._penalty))
            if due > now:
                if self._timer:
                    self._timer.cancel()
                self._timer = asyncio.get_running_loop().call_later(max(due - now, 0.001), self._admit, _CATCH_UP)
                return
            self._last_start = max(due, now - catch_up)
            self._free_slots -= 1
            queue.popleft().set_result(True)
