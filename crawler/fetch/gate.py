"""Politeness to one host: how many requests at once, and how often."""

import asyncio
from time import monotonic

_SLOWEST_INTERVAL = 10.0
_FIRST_PENALTY = 0.1


class HostGate:
    """Enter it around each request. Waiting here is no part of any timeout."""

    def __init__(self, rate: float, concurrency: int) -> None:
        self._interval = 1 / rate if rate else 0.0
        self._penalty = 0.0
        self._last_start = float("-inf")
        self._closed_until = 0.0
        self._slots = asyncio.Semaphore(concurrency)
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> None:
        await self._slots.acquire()
        try:
            async with self._turn:
                # Looped, since the host may ask for a pause while we sleep.
                while (delay := self._next_start() - monotonic()) > 0:  # noqa: ASYNC110
                    await asyncio.sleep(delay)
                self._last_start = monotonic()
        except BaseException:
            self._slots.release()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._slots.release()

    @property
    def is_backing_off(self) -> bool:
        return monotonic() < self._closed_until

    def keep_delay(self, seconds: float) -> None:
        self._interval = max(self._interval, seconds)

    def back_off(self, seconds: float) -> None:
        """The host is overloaded: everyone waits, and then goes slower."""
        now = monotonic()
        # Requests that were refused together count as one complaint.
        if now >= self._closed_until:
            self._penalty = min(max(2 * self._penalty, 2 * self._interval, _FIRST_PENALTY), _SLOWEST_INTERVAL)
        self._closed_until = max(self._closed_until, now + seconds)

    def recover(self) -> None:
        self._penalty = self._penalty * 0.9 if self._penalty > 0.001 else 0.0

    def _next_start(self) -> float:
        return max(self._closed_until, self._last_start + max(self._interval, self._penalty))
