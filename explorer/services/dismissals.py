"""Dismisses suggestions for a crawl's site, and brings them back."""

from collections.abc import Sequence
from pathlib import Path

from crawler.base.errors import NotFoundError
from explorer.datasets.session import Session
from explorer.datasets.suggestions.pairs import Pair, ids_of, without
from explorer.datasets.typed_pages import find_pages, short_pairs
from explorer.services.sessions import SessionCache
from explorer.workspace.dismissal_file import DismissalFile


def dismissed(sessions: SessionCache, crawl: Path) -> list[Pair]:
    """The latest is last."""
    return sessions.use(crawl, lambda session: list(session.dismissals.whole()))


def dismiss(sessions: SessionCache, crawl: Path, pairs: Sequence[Pair]) -> int:
    """Give how many were not dismissed before. A pair need not be suggested yet, so this starts no search."""

    def add(session: Session) -> int:
        pages = find_pages(session, urls := [url for pair in pairs for url in pair])
        for url in (url for url in urls if url not in pages):
            raise NotFoundError(f"'{url[:200]}' is not a page of {crawl.name}, so nothing was dismissed.")
        new = short_pairs(session, {ids: pair for pair, ids in ids_of(session, pairs).items()}.values())
        file = DismissalFile(sessions.workspace, session.crawl.manifest)
        return file.change(lambda old: (*old, *without(session, new, old)))

    return sessions.use(crawl, add)


def restore(sessions: SessionCache, crawl: Path, pairs: Sequence[Pair]) -> int:
    """Give how many of them had been dismissed."""

    def remove(session: Session) -> int:
        return -DismissalFile(sessions.workspace, session.crawl.manifest).change(
            lambda old: without(session, old, pairs)
        )

    return sessions.use(crawl, remove)
