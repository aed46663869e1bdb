"""The crawls that one explorer offers, and its open sessions on them."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from cachetools import LRUCache

from crawler.reader import StoredCrawl, open_crawl
from explorer.query.core import Session, with_session
from explorer.workspace import Workspace

T = TypeVar("T")
_OPEN_SESSIONS = 3


class Library:
    """An address names a crawl from this list, never a path, so a link can't open just any folder."""

    def __init__(self, workspace: Workspace, given: Path | None) -> None:
        self.workspace = workspace
        self._given = {given.resolve().name: given.resolve()} if given else {}
        self._sessions: LRUCache[Path, Session] = LRUCache(_OPEN_SESSIONS)
        self._lock = threading.Lock()
        if given:
            # Whatever is wrong with it is better said in the terminal, at once.
            open_crawl(given)

    def crawls(self) -> dict[str, Path]:
        given = {name: path for name, path in self._given.items() if path.exists()}
        return given | self.workspace.crawls() | given

    def use(self, path: Path, use: Callable[[Session], T]) -> T:
        return with_session(path, use, self._session)

    def _session(self, crawl: StoredCrawl) -> Session:
        with self._lock:
            session = self._sessions.get(crawl.path)
            if session is None or session.crawl != crawl:
                session = self._sessions[crawl.path] = Session(crawl)
            return session
