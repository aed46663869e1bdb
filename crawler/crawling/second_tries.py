"""Holds the pages that could not be read whole, until the crawl can try them again."""

from array import array
from collections import Counter, deque
from collections.abc import Container, Iterable
from itertools import islice
from time import monotonic

from crawler.crawling.visitor import Visit
from crawler.discover.frontier import Entry
from crawler.fetch.client import LONGEST_WAIT
from crawler.model.fields import FetchStatus

_FIRST_DELAY = 1.0
# When so many tries with one cause fail in a row, the cause has not passed, and the other pages are left to --resume.
_FAILURES_IN_A_ROW = 8
# A request that has failed on more pages than this, and never worked, is routine for good.
_MOST_SAVED_PAGES = 1000
_MOST_SAVED_SHAPES = 50


class SecondTries:
    def __init__(self, retries: int, worked: Container[str], saved_doubts: Iterable[str]) -> None:
        """`worked` holds the shapes of the browser's requests that have had a good answer."""
        self._retries, self._worked = retries, worked
        self._waiting: dict[str, deque[Entry]] = {}
        self._due_at: dict[str, float] = {}
        # For each shape of request that has never worked, the pages that went without it, packed.
        self._doubts = {shape: array("q", map(int, pages)) for shape, *pages in map(str.split, saved_doubts)}
        self._tries: Counter[int] = Counter()
        self._trying: dict[int, str] = {}
        self._unmended: Counter[str] = Counter()

    @property
    def doubts(self) -> list[str]:
        """These are saved for a resumed crawl, in which those requests may work."""
        waiting = {cause: map(Entry.packed, pages) for cause, pages in self._waiting.items() if not self._due_at[cause]}
        doubts = islice((waiting | self._doubts).items(), _MOST_SAVED_SHAPES)
        return [" ".join((shape, *map(str, islice(pages, _MOST_SAVED_PAGES)))) for shape, pages in doubts]

    def note(self, entry: Entry, visit: Visit) -> None:
        lack, response = visit.certain_lack, visit.response
        # The client has retried a 429 already, so that gets one try only.
        cause, most_tries = ("429", min(self._retries, 1)) if response.status_code == 429 else ("", self._retries)
        cause = lack.shape if lack else "wall" if response.outcome is FetchStatus.BLOCKED else cause
        if (earlier := self._trying.pop(entry.url_id, None)) and earlier != cause:
            del self._unmended[earlier]
        if not cause:
            for shape in {doubt.shape for doubt in visit.lacks}:
                self._doubts.setdefault(shape, array("q")).append(entry.packed())
            return
        tries = self._tries[entry.url_id]
        due_at = max(lack.retry_at if lack else 0, monotonic() + _FIRST_DELAY * 4**tries)
        # Only a first try is worth a long wait.
        if tries < most_tries and due_at - monotonic() <= (LONGEST_WAIT / 4 if tries else LONGEST_WAIT):
            self._waiting.setdefault(cause, deque()).append(entry)
            self._due_at[cause] = due_at

    def delay(self) -> float | None:
        """The seconds until `take` has a page, or None if no page is worth another try."""
        for shape in [shape for shape in self._doubts if shape in self._worked]:
            self._waiting.setdefault(shape, deque()).extend(map(Entry.unpacked, self._doubts.pop(shape)))
            self._due_at[shape] = 0
        return min((max(self._due_at[cause] - monotonic(), 0) for cause in self._open_causes()), default=None)

    def take(self) -> Entry | None:
        if (
            cause := next((cause for cause in self._open_causes() if self._due_at[cause] <= monotonic()), None)
        ) is None:
            return None
        entry = self._waiting[cause].popleft()
        if not self._waiting[cause]:
            del self._waiting[cause]
        self._tries[entry.url_id] += 1
        self._trying[entry.url_id] = cause
        # Counted as failed until it ends, which also limits the tries that run at once.
        self._unmended[cause] += 1
        return entry

    def _open_causes(self) -> Iterable[str]:
        return (cause for cause in self._waiting if self._unmended[cause] < _FAILURES_IN_A_ROW)
