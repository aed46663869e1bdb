"""What the jobs share: the event loop, and writing to a crawl while they run."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import pyarrow as pa

from crawler.errors import CrawlError
from crawler.fetch.response import Response
from crawler.jobs.progress import Reporter
from crawler.reader import StoredCrawl, open_crawl
from crawler.store.folder import CrawlFolder
from crawler.store.recorder import Recorder
from crawler.tuning import collecting_seldom
from crawler.urls import Address, UrlRules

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


async def recording(recorder: Recorder, work: Coroutine[Any, Any, T]) -> T:
    """Commit while the work runs, and once more when it ends, however it ends."""
    committing = asyncio.create_task(recorder.keep_committing())
    working = asyncio.create_task(work)
    try:
        await asyncio.wait((committing, working), return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        await asyncio.gather(working, return_exceptions=True)
        recorder.close()
        try:
            await committing
        except OSError as error:
            raise CrawlError(f"Can't write to the crawl's folder: {error}. What was saved before is safe.") from None
    return working.result()


def answer_row(recorder: Recorder, url_id: int, response: Response, redirect: Address | None) -> dict[str, Any]:
    """The columns that a visit and a header check have in common."""
    return {
        "id": url_id,
        "sequence": recorder.next_sequence(),
        "fetch_status": response.outcome,
        "status_code": response.status_code,
        "status": response.status,
        "content_type": response.media_type,
        "redirect_id": recorder.id_of_address(redirect) if redirect else None,
    }


def check_row(recorder: Recorder, rules: UrlRules, url_id: int, response: Response) -> dict[str, Any]:
    return answer_row(recorder, url_id, response, response.redirect(rules)) | {"transfer_size": response.transfer_size}


def analysing(reporter: Reporter) -> None:
    reporter.progress.stage = "Analysing"
    # The analysis needs the memory that the job held.
    gc.collect()
    pa.default_memory_pool().release_unused()


def analysed(folder: CrawlFolder, reporter: Reporter) -> StoredCrawl:
    analysing(reporter)
    return open_crawl(folder.path, accept_older=False)
