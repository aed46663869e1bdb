"""Makes the next piece of a table while the last one is written."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def one_ahead(pieces: Iterable[T]) -> Iterator[T]:
    """Arrow, NumPy and DuckDB release the interpreter's lock, so a second core does the work. No piece is None."""
    remaining = iter(pieces)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, remaining, None)
        while (piece := coming.result()) is not None:
            coming = pool.submit(next, remaining, None)
            yield piece
