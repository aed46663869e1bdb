"""Holds the pages that could not be read whole, until the crawl can try them again."""

from collections import Counter, defaultdict, deque
from collections.abc import Container
from time import monotonic

from crawler.discover.frontier import Entry
from crawler.fetch.client import LONGEST_WAIT
from crawler.jobs.visitor import Visit

_FIRST_DELAY = 1.0
# When so many tries with one cause fail in a row, the cause has not passed, and the other pages are left to --resume.
_FAILURES_IN_A_ROW = 8


class SecondTries:
    def __init__(self, retries: int, worked: Container[str]) -> None:
        """`worked` holds the shapes of the browser's requests that have had a good answer."""
        self._retries, self._worked = retries, worked
        self._waiting: defaultdict[str, deque[Entry]] = defaultdict(deque)
        self._due_at: dict[str, float] = {}
        self._seemed_routine: defaultdict[str, list[Entry]] = defaultdict(list)
        self._tries: Counter[int] = Counter()
        self._trying: dict[int, str] = {}
        self._unmended: Counter[str] = Counter()

    def note(self, entry: Entry, visit: Visit) -> None:
        lack = next((lack for lack in visit.lacks if lack.is_certain), None)
        cause = lack.shape if lack else "429" if visit.response.status_code == 429 else None
        if (earlier := self._trying.pop(entry.url_id, None)) and earlier != cause:
            self._unmended[earlier] = 0
        if cause is None:
            for doubt in visit.lacks:
                self._seemed_routine[doubt.shape].append(entry)
            return
        tries = self._tries[entry.url_id]
        due_at = max(lack.retry_at if lack else 0, monotonic() + _FIRST_DELAY * 4**tries)
        # The client has retried a 429 already. And only a first try is worth a long wait.
        has_tries_left = tries < (self._retries if lack else min(self._retries, 1))
        if has_tries_left and due_at - monotonic() <= (LONGEST_WAIT / 4 if tries else LONGEST_WAIT):
            self._waiting[cause].append(entry)
            self._due_at[cause] = due_at

    def delay(self) -> float | None:
        """The seconds until `take` has a page, or None if no page is worth another try."""
        for shape in [shape for shape in self._seemed_routine if shape in self._worked]:
            self._waiting[shape] += self._seemed_routine.pop(shape)
            self._due_at[shape] = 0
        return min((max(self._due_at[cause] - monotonic(), 0) for cause in self._open_causes()), default=None)

    def take(self) -> Entry | None:
        for cause in self._open_causes():
            if self._due_at[cause] <= monotonic():
                entry = self._waiting[cause].popleft()
                self._tries[entry.url_id] += 1
                self._trying[entry.url_id] = cause
                # Counted as failed until it ends, which also limits the tries that run at once.
                self._unmended[cause] += 1
                return entry
        return None

    def _open_causes(self) -> list[str]:
        return [cause for cause, pages in self._waiting.items() if pages and self._unmended[cause] < _FAILURES_IN_A_ROW]
