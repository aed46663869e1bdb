"""Opens a crawl for reading, whether it is finished, running or was killed."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from crawler.completeness import partial_notice
from crawler.errors import CrawlError
from crawler.store.fields import LINK_TALLIES
from crawler.store.folder import (
    SUMMARY,
    CrawlFolder,
    Manifest,
    Summary,
    count_commits,
    read_summary,
    segments,
)

# While a crawl runs, its readers spend at most a fifth of their time on rebuilding its tables.
_REST_FACTOR = 4


@dataclass(frozen=True)
class StoredCrawl:
    """One consistent set of tables."""

    path: Path
    tables: Path
    summary: Summary
    is_running: bool = False

    @property
    def manifest(self) -> Manifest:
        return self.summary.manifest

    def file(self, table: str) -> Path:
        return self.tables / f"{table}.parquet"

    def partial_notice(self) -> str | None:
        """What everyone who opens a crawl of part of a site must be told."""
        return partial_notice(self.summary, self.is_running)


def open_crawl(path: Path) -> StoredCrawl:
    """The current tables. If the journal holds more than they do, they are rebuilt first."""
    folder = CrawlFolder(path.resolve())
    manifest = folder.read_manifest()
    can_write = os.access(path, os.W_OK)
    is_running = manifest.ending is None and can_write and folder.is_running()
    crawl = _latest(folder, is_running)
    if can_write and _needs_rebuild(folder, crawl):
        # Old tables will do while a running crawl's are being rebuilt by someone else.
        with folder.building_tables(wait=crawl is None or not is_running) as held:
            if held and _needs_rebuild(folder, _latest(folder, is_running)):
                from crawler.analyse.tables import build_tables  # Slow to import, and seldom needed.

                build_tables(folder)
            crawl = _latest(folder, is_running)
    if crawl is None:
        raise CrawlError(f"{path} has no tables yet, and it is read-only. Copy it to a folder that you can write.")
    return crawl


def _latest(folder: CrawlFolder, is_running: bool) -> StoredCrawl | None:
    tables = folder.latest_tables()
    while tables is not None:
        if summary := read_summary(tables):
            return StoredCrawl(folder.path, tables, summary, is_running)
        # They may have been replaced this instant.
        newer = folder.latest_tables()
        tables = newer if newer != tables else None
    return None


def _needs_rebuild(folder: CrawlFolder, crawl: StoredCrawl | None) -> bool:
    if crawl is None:
        return True
    manifest = folder.read_manifest()
    commits = count_commits(segments(folder.journal_path(manifest.journal)))
    # Tables that were copied without their journal are all there is.
    if commits == 0:
        return False
    if not all(crawl.file(table).exists() for table in (*crawl.summary.rows, *LINK_TALLIES)):
        return True
    if (manifest, commits) == (crawl.manifest, crawl.summary.commits):
        return False
    if not crawl.is_running:
        return True
    try:
        age = time.time() - (crawl.tables / SUMMARY).stat().st_mtime
    except FileNotFoundError:
        return True
    return age > _REST_FACTOR * crawl.summary.build_seconds
