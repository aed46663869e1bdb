"""Writes to a crawl's journal while pages are visited or URLs are checked."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from crawler.base.errors import CrawlError
from crawler.fetch.response import Response
from crawler.model.urls import Address, UrlRules
from crawler.store.recorder import Recorder

T = TypeVar("T")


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
