"""The crawls of a workspace, and open sessions on them. Every interface gets its sessions here."""

import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from cachetools import LRUCache

from crawler.analyse.opening import open_crawl
from crawler.base.errors import CrawlError
from crawler.model.urls import host_of
from crawler.store.folder import CrawlFolder
from explorer.datasets.catalogue import COMPARISONS
from explorer.datasets.changes.comparison import Baseline, map_hosts
from explorer.datasets.lens import Lens
from explorer.datasets.session import Session, TablesReplacedError
from explorer.datasets.what_if import WhatIf
from explorer.workspace.folder import Workspace, crawls_beside
from explorer.workspace.segment_file import SegmentFile

if TYPE_CHECKING:
    from explorer.workspace.views.file import View

T = TypeVar("T")
_OPEN_SESSIONS = 3
_ATTEMPTS = 5


class Against(NamedTuple):
    """The earlier crawl of a comparison, and its host mapping."""

    path: Path
    hosts: Sequence[str] = ()


class SessionCache:
    def __init__(self, workspace: Workspace, given: Path | None = None) -> None:
        self.workspace = workspace
        self._given = {given.resolve().name: given.resolve()} if given else {}
        self._sessions: LRUCache[object, Session] = LRUCache(_OPEN_SESSIONS)
        self._lock = threading.Lock()
        if given:
            # Whatever is wrong with it is better said in the terminal, at once.
            open_crawl(given)

    def crawls(self) -> dict[str, Path]:
        """An address names a crawl from this list, never a path, so a link can't open just any folder."""
        given = {name: path for name, path in self._given.items() if path.exists()}
        return given | self.workspace.crawls() | given

    def use(
        self, path: Path, use: Callable[[Session], T], what_if: WhatIf | None = None, against: Against | None = None
    ) -> T:
        """Call `use` on the crawl's current tables, and again if they are replaced meanwhile."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return use(self._session(path, what_if, against))
            except TablesReplacedError:
                continue
        return use(self._session(path, what_if, against))

    def use_view(self, path: Path, view: "View", use: Callable[[Session], T], against: Against | None = None) -> T:
        """Unless told otherwise, a view of changes compares with the site's previous crawl."""
        if view.dataset not in COMPARISONS:
            return self.use(path, use, view.what_if)
        if against is None and (previous := previous_crawl(path, [*self.crawls().values(), *crawls_beside(path)])):
            against = Against(previous)
        if against is None:
            raise CrawlError(
                f"'{view.name}' compares two crawls, and this is the site's first. Name one with --before."
            )
        return self.use(path, use, against=against)

    def _session(self, path: Path, what_if: WhatIf | None, against: Against | None) -> Session:
        crawl, baseline = open_crawl(path), None
        if against:
            before = open_crawl(against.path)
            baseline = Baseline(before, map_hosts(before.manifest, crawl.manifest, against.hosts))
        lens = Lens(SegmentFile(self.workspace, crawl.path).read(), what_if or WhatIf(), baseline)
        key = (crawl.path, lens.what_if, against and against.path)
        with self._lock:
            session = self._sessions.get(key)
            if session is None or (session.crawl, session.lens) != (crawl, lens):
                session = self._sessions[key] = Session(crawl, lens)
            return session


def previous_crawl(path: Path, others: Iterable[Path]) -> Path | None:
    """The latest crawl of the same site that started before this one. A whole one goes before any that is not."""
    own, earlier = CrawlFolder(path).read_manifest(), []
    for other in others:
        try:
            manifest = CrawlFolder(other).read_manifest()
        except CrawlError:
            continue
        if manifest.started_at < own.started_at and not manifest.is_list and manifest.covers(host_of(own.start_url)):
            earlier.append((manifest.ending == "complete", manifest.started_at, other))
    return max(earlier)[-1] if earlier else None
