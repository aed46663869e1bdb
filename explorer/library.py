"""The crawls that one explorer offers, and its open sessions on them."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from crawler.errors import CrawlError
from crawler.reader import StoredCrawl, open_crawl
from explorer.query.core import Session, with_session
from explorer.workspace import Workspace

T = TypeVar("T")
_OPEN_SESSIONS = 3


class Library:
    """A URL names a crawl from this list, never a path, so a link can't open just any folder."""

    def __init__(self, workspace: Workspace, given: Path | None) -> None:
        self._workspace = workspace
        self._given = {given.resolve().name: given.resolve()} if given else {}
        self._sessions: OrderedDict[Path, Session] = OrderedDict()
        self._lock = threading.Lock()
        if given:
            # Whatever is wrong with it is better said in the terminal, at once.
            open_crawl(given)

    def crawls(self) -> dict[str, Path]:
        return self._given | self._workspace.crawls() | self._given

    def default(self) -> str:
        return next(iter(self.crawls()), "")

    def use(self, name: str, use: Callable[[Session], T]) -> T:
        path = self.crawls().get(name)
        if path is None:
            raise CrawlError(f"There is no crawl named '{name}' here. Choose one from the list.")
        return with_session(path, use, self._session)

    def _session(self, crawl: StoredCrawl) -> Session:
        with self._lock:
            session = self._sessions.pop(crawl.path, None)
            if session is None or session.crawl != crawl:
                session = Session(crawl)
            self._sessions[crawl.path] = session
            if len(self._sessions) > _OPEN_SESSIONS:
                self._sessions.popitem(last=False)
            return session
