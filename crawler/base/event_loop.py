"""Runs a job's event loop."""

import asyncio
import sys
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from crawler.base.tuning import collecting_seldom

T = TypeVar("T")
_OPEN_FILES = 10_240


def run(job: Coroutine[Any, Any, T]) -> T:
    """Run a job to its end. Ctrl-C cancels it, lets it save its work, and then raises KeyboardInterrupt."""
    with collecting_seldom():
        if sys.platform == "win32":
            return asyncio.run(job)
        import resource

        import uvloop

        # macOS starts with 256, and a header check keeps a connection to each of hundreds of hosts.
        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < _OPEN_FILES:
            wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(_OPEN_FILES, most)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
        return uvloop.run(job)


@asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """A task group that fails with its first error, not with a group of them."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None
