"""Tells the user early if the browser adds no link to their site, and what doing without it would save."""

from collections.abc import Callable
from time import monotonic

from crawler.base.messages import Message, Option
from crawler.crawling.visitor import Visit
from crawler.fetch.gate import HostGate

_PAGES = 200
_WORTH_SAYING = 1.2
# Served HTML is read faster than this on two cores.
_SECONDS_TO_READ = 0.002


class RenderingWorth:
    def __init__(self, gate: HostGate, concurrency: int, tell: Callable[[str], None]) -> None:
        self._gate, self._concurrency, self._tell = gate, concurrency, tell
        self._started = monotonic()
        self._pages = self._rendered = 0
        self._load_seconds = 0.0
        self._is_decided = False

    def see(self, visit: Visit) -> None:
        if self._is_decided:
            return
        self._pages += 1
        self._rendered += visit.is_rendered
        self._load_seconds += (visit.response.load_time or 0) / 1000
        # A page that lacked something might have had more links.
        self._is_decided = visit.scripts_changed_links or visit.certain_lack is not None
        if self._rendered >= _PAGES and not self._is_decided:
            self._is_decided = True
            waiting = max(self._pages * self._gate.interval, self._load_seconds / self._concurrency)
            factor = (monotonic() - self._started) / max(waiting, self._pages * _SECONDS_TO_READ)
            why = "" if factor >= _WORTH_SAYING else " The rate cap or the server sets this crawl's pace."
            self._tell(
                Message(
                    f"Scripts changed no link on the first {_PAGES} rendered pages. If the rest are like them, ",
                    Option.RENDER_NEVER,
                    f" would find the same links, and be about {max(factor, 1):.1f} times as fast.{why}",
                )
            )
