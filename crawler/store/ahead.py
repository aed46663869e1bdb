"""Makes the next piece of a table while the last one is written."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")
_AT_ONCE = 2


def one_ahead(pieces: Iterable[T]) -> Iterator[T]:
    """Arrow, NumPy and DuckDB release the interpreter's lock, so a second core does the work. No piece is None."""
    remaining = iter(pieces)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, remaining, None)
        while (piece := coming.result()) is not None:
            coming = pool.submit(next, remaining, None)
            yield piece


def several_at_once(convert: Callable[[T], U], pieces: Iterable[T]) -> Iterator[U]:
    """Like `map`. The pieces are made in this thread, and converted in others."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        coming: deque[Future[U]] = deque()
        for piece in pieces:
            coming.append(pool.submit(convert, piece))
            if len(coming) > _AT_ONCE:
                yield coming.popleft().result()
        yield from (converted.result() for converted in coming)
