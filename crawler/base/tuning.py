"""Spares a process work that Python and Arrow do by default, and that ours does not need."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = (50_000, 20, 20)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """A job makes millions of small objects and few cycles, so most searches for garbage are wasted."""
    usual = gc.get_threshold()
    gc.set_threshold(*_SELDOM)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class _WithoutPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """Arrow would import pandas, at a third of a second and 50 MB, only to see that lists are lists.

    This is for processes of our own, where nobody else wants pandas meanwhile.
    """
    finders = sys.meta_path
    finders.insert(0, finder := _WithoutPandas())
    try:
        yield
    finally:
        finders.remove(finder)
