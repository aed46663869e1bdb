"""Stops running queries from another thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from oql.errors import OqlError

_REPEAT_SECONDS = 0.05


class QueryCancelledError(OqlError):
    def __init__(self) -> None:
        super().__init__("The query was cancelled.")


class Cancellation:
    """Queries that run inside `with cancellation.active():` end soon after `cancel()`."""

    def __init__(self) -> None:
        self._is_cancelled = False
        self.is_superseded = False
        """This says that its user only moved on, and may come back for work that takes long."""
        self._interrupts: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            for interrupt in self._interrupts:
                interrupt()
            # An interrupt that comes just before a query starts is lost, so it is repeated.
            if self._interrupts:
                timer = threading.Timer(_REPEAT_SECONDS, self.cancel)
                timer.daemon = True
                timer.start()

    def supersede(self) -> None:
        self.is_superseded = True
        self.cancel()

    def check(self) -> None:
        if self._is_cancelled:
            raise QueryCancelledError

    @contextmanager
    def holding(self, lock: "threading.RLock | threading.Semaphore") -> Iterator[None]:
        """The wait for someone else's work can be cancelled too."""
        while not lock.acquire(timeout=_REPEAT_SECONDS):
            self.check()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def watching(self, interrupt: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self.check()
            self._interrupts.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)


_current: ContextVar[Cancellation] = ContextVar("cancellation")


def current_cancellation() -> Cancellation:
    return _current.get(None) or Cancellation()
