"""Steps on arrays that several parts of the search share."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from crawler.analyse.graph import is_first_of_run

Numbers = NDArray[np.float32]
Rows = TypeVar("Rows", bound=tuple[Any, ...])


def best_in_groups(groups: NDArray[np.integer], scores: NDArray[np.floating], count: Any) -> NDArray[np.bool_]:
    """Flag the `count` highest scores of each group. A group is a number below 2**31, and `count` can differ by row."""
    bits = scores.astype(np.float32).view(np.int32).astype(np.int64)
    # Read as whole numbers, floats keep their order but for the negative ones.
    falling = np.where(bits < 0, bits + (1 << 32), (1 << 31) - 1 - bits)
    order = np.argsort(groups.astype(np.int64) << 32 | falling, kind="stable")
    places = np.arange(len(order))
    starts = np.maximum.accumulate(np.where(is_first_of_run(groups[order]), places, 0))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = places - starts
    is_best: NDArray[np.bool_] = ranks < count
    return is_best


def numbered(first: NDArray[np.integer], second: NDArray[np.integer]) -> NDArray[np.intp]:
    """Give rows with the same two values, each below 2**32, the same number."""
    return np.unique(first.astype(np.int64) << 32 | second, return_inverse=True)[1]


def ranges(starts: NDArray[np.integer], counts: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Give all numbers of some ranges, each with the number of its range."""
    owners = np.repeat(np.arange(len(starts)), counts)
    return np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners], owners


def taken(rows: Rows, chosen: NDArray[Any]) -> Rows:
    """Choose the same rows from each array of a named tuple."""
    return type(rows)(*(column[chosen] for column in rows))
