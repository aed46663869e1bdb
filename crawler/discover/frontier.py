"""The queue of pages to fetch, shallowest first."""

from array import array
from collections import Counter
from heapq import heappop, heappush
from typing import NamedTuple, Self

# Pages that no link from the start leads to get levels from here on, and so come last.
UNLINKED = 1 << 24
_NEVER_QUEUED = 1 << 30
_TAKEN = -1
_HOP_BITS, _ID_BITS = 4, 32


class Entry(NamedTuple):
    url_id: int
    level: int
    """The links followed to get here. Under a depth limit it is the page's true depth."""
    hops: int
    """The redirects followed since the last link."""

    def packed(self) -> int:
        """One integer keeps millions of entries small, and sorts in the order in which they are to be fetched."""
        return (self.level << _HOP_BITS | self.hops) << _ID_BITS | self.url_id

    @classmethod
    def unpacked(cls, packed: int) -> Self:
        rank, url_id = divmod(packed, 1 << _ID_BITS)
        return cls(url_id, *divmod(rank, 1 << _HOP_BITS))


class Frontier:
    def __init__(self, max_depth: int | None) -> None:
        self._max_depth = max_depth
        self._heap: list[int] = []
        self._ranks = array("i")
        self._in_flight: Counter[int] = Counter()
        self.waiting = 0

    def is_known(self, url_id: int) -> bool:
        return url_id < len(self._ranks) and self._ranks[url_id] != _NEVER_QUEUED

    def improves(self, url_id: int, level: int, hops: int) -> bool:
        """Whether the page is new to the queue, or waits there at a deeper level."""
        return url_id >= len(self._ranks) or level << _HOP_BITS | hops < self._ranks[url_id]

    def push(self, url_id: int, level: int, hops: int) -> None:
        if self.improves(url_id, level, hops):
            self.waiting += not self.is_known(url_id)
            rank = level << _HOP_BITS | hops
            self._set_rank(url_id, rank)
            heappush(self._heap, Entry(url_id, level, hops).packed())

    def mark_visited(self, url_id: int) -> None:
        self._set_rank(url_id, _TAKEN)

    def pop(self) -> Entry | None:
        """The next page, or None if none may start before those in flight are done."""
        while self._heap:
            rank, url_id = divmod(self._heap[0], 1 << _ID_BITS)
            if self._ranks[url_id] != rank:
                heappop(self._heap)
                continue
            entry = Entry.unpacked(self._heap[0])
            if not self._may_start(entry.level):
                return None
            heappop(self._heap)
            self._ranks[url_id] = _TAKEN
            self.waiting -= 1
            self._in_flight[entry.level] += 1
            return entry
        return None

    def start_again(self, entry: Entry) -> None:
        self._in_flight[entry.level] += 1

    def done(self, entry: Entry) -> None:
        self._in_flight[entry.level] -= 1
        if not self._in_flight[entry.level]:
            del self._in_flight[entry.level]

    def _may_start(self, level: int) -> bool:
        shallowest = min(self._in_flight, default=level)
        if level >= UNLINKED:
            return shallowest >= UNLINKED
        # A slow page may yet show a shorter way to a waiting one. That matters only under a limit.
        return self._max_depth is None or level <= min(shallowest, self._max_depth)

    def _set_rank(self, url_id: int, rank: int) -> None:
        if url_id >= len(self._ranks):
            self._ranks.extend([_NEVER_QUEUED] * (url_id + 1 - len(self._ranks)))
        self._ranks[url_id] = rank
