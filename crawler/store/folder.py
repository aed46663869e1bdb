"""The layout of a crawl folder, its manifest and its locks. docs/format.md describes them."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from crawler.errors import CrawlError
from crawler.urls import site_of

FORMAT_VERSION = 2
MANIFEST = "crawl.json"
SUMMARY = "summary.json"
VIEWS = "bundled-views"
"""The folder of the views that came with a crawl."""
SEGMENTS = "segments.toml"
_OWN_ENTRY = re.compile(r"journal-\d+|importing|(crawl|tables|segments)\.lock|crawl\.json\.tmp")

Ending = Literal["complete", "incomplete", "max_pages", "max_depth", "interrupted", "failed"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Manifest:
    start_url: str
    hosts: list[str]
    settings: dict[str, Any]
    secrets: list[str] = field(default_factory=list)
    """The names of the settings that were given but not stored."""
    is_list: bool = False
    started_at: str = field(default_factory=now)
    ended_at: str | None = None
    ending: Ending | None = None
    """None while the crawl runs, and after it was killed."""
    gaps: list[str] | None = None
    """Each reason to think that pages or links are missing, with its cure. None if that was not recorded."""
    evidence: dict[str, list[str]] = field(default_factory=dict)
    """How the site answered while it was well, so that a resumed crawl can tell when that changes."""
    is_from_bundle: bool = False
    imported_from: list[str] = field(default_factory=list)
    """The names of the files, if it is an import."""
    unmeasured: list[str] = field(default_factory=list)
    """The fields that those files do not give."""
    positions: list[str] = field(default_factory=list)
    """Their zones, beside ours."""
    data_fields: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each added field's kind, label and file, and its batch and place in the journal's `data`."""
    journal: int = 1
    format_version: int = FORMAT_VERSION

    @property
    def users_fields(self) -> set[str]:
        """The names of the custom and the added page fields."""
        return {*self.settings["fields"], *self.data_fields}

    def covers(self, host: str) -> bool:
        """Whether a crawl started at this host could have become this one."""
        return site_of(host) in map(site_of, self.hosts)


@dataclass(frozen=True)
class Summary:
    """What one set of tables holds, and the state of the crawl that it was made from."""

    manifest: Manifest
    commits: int
    rows: dict[str, int]
    fetch_statuses: dict[str, int]
    fetched_pages: int
    build_seconds: float


class CrawlFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def holds_crawl(self) -> bool:
        return (self.path / MANIFEST).is_file()

    @property
    def is_vacant(self) -> bool:
        """Absent, empty, or left by a crawl that was killed before it began."""
        if not self.path.exists():
            return True
        return self.path.is_dir() and all(_OWN_ENTRY.fullmatch(entry.name) for entry in self.path.iterdir())

    def require_vacant(self) -> None:
        if self.holds_crawl:
            raise CrawlError(f"{self.path} already holds a crawl. Choose another --out, or go on with --resume.")
        if not self.is_vacant:
            raise CrawlError(f"{self.path} is not empty. Give --out a new or empty folder.")

    def remove_leftovers(self) -> None:
        """A job that was killed before its manifest was written leaves a journal of no use."""
        shutil.rmtree(self.journal_path(1), ignore_errors=True)

    def clear(self, keep_folder: bool) -> None:
        """A job that made nothing of use leaves nothing, so the same command can be run again."""
        shutil.rmtree(self.path, ignore_errors=True)
        if keep_folder:
            self.path.mkdir(exist_ok=True)

    def read_manifest(self) -> Manifest:
        try:
            values = json.loads((self.path / MANIFEST).read_bytes())
            if (version := values["format_version"]) > FORMAT_VERSION:
                raise CrawlError(
                    f"{self.path} has format version {version}, and this linkatlas reads up to "
                    f"{FORMAT_VERSION}. Upgrade linkatlas to open it."
                )
            return Manifest(**values)
        except (FileNotFoundError, NotADirectoryError):
            raise CrawlError(f"{self.path} is not a crawl: it has no {MANIFEST}.") from None
        except (ValueError, TypeError, KeyError) as error:
            raise CrawlError(f"{self.path / MANIFEST} is damaged ({error}). Restore it from a copy.") from None

    def write_manifest(self, manifest: Manifest) -> None:
        draft = self.path / f"{MANIFEST}.tmp"
        write_json(draft, replace(manifest, format_version=FORMAT_VERSION))
        draft.replace(self.path / MANIFEST)

    def journal_path(self, number: int) -> Path:
        return self.path / f"journal-{number:d}"

    def latest_tables(self) -> Path | None:
        return max(self._numbered("tables"), key=_number, default=None)

    def add_tables(self, draft: Path) -> None:
        """Make a finished draft the current tables, in one step. Readers never see a mix of two sets."""
        latest = self.latest_tables()
        current = draft.rename(self.path / f"tables-{_number(latest) + 1 if latest else 1}")
        self.remove_others(current)

    def remove_others(self, current: Path) -> None:
        """Delete earlier tables or journals. Windows keeps files that are open: they go next time."""
        for path in self._numbered(current.name.partition("-")[0]):
            if path != current and not self._has_reader(path):
                shutil.rmtree(path, ignore_errors=True)

    @contextmanager
    def keeping(self, tables: Path) -> Iterator[None]:
        """Keep these tables through a long read, even if newer ones replace them."""
        name = f"{tables.name}.reader-{uuid4().hex}"
        try:
            with self._lock(name, timeout=-1):
                yield
        finally:
            if not self._has_reader(tables) and tables != self.latest_tables():
                shutil.rmtree(tables, ignore_errors=True)

    def delete(self) -> None:
        """Delete the crawl. Other files in its folder stay, and then so does the folder."""
        with self.exclusive():
            for entry in self.path.iterdir():
                if entry.is_dir() and re.fullmatch(rf"(journal|tables)-\d+|draft-tables|{VIEWS}", entry.name):
                    shutil.rmtree(entry)
            (self.path / SEGMENTS).unlink(missing_ok=True)
            (self.path / MANIFEST).unlink()
        for entry in self.path.iterdir():
            if _OWN_ENTRY.fullmatch(entry.name) and entry.is_file():
                entry.unlink()
        with suppress(OSError):
            self.path.rmdir()

    def _has_reader(self, tables: Path) -> bool:
        """Also clears away the locks of readers that are gone."""
        for path in self.path.glob(f"{tables.name}.reader-*.lock"):
            with self._lock(path.stem, timeout=0) as is_free:
                if not is_free:
                    return True
            path.unlink(missing_ok=True)
        return False

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Be the only process that changes this crawl."""
        # A short wait, since readers take the lock for an instant to see whether the crawl runs.
        with self._lock("crawl", timeout=1) as held:
            if not held:
                raise CrawlError(f"Another linkatlas is working on {self.path}. Wait for it, or stop it first.")
            yield

    def is_running(self) -> bool:
        with self._lock("crawl", timeout=0) as held:
            return not held

    @contextmanager
    def building_tables(self, wait: bool) -> Iterator[bool]:
        """Held while the journal is read whole, and while its files are merged or deleted."""
        with self._lock("tables", timeout=-1 if wait else 0) as held:
            yield held

    @contextmanager
    def _lock(self, name: str, timeout: float) -> Iterator[bool]:
        from filelock import FileLock, Timeout  # A query of a finished crawl starts faster without it.

        # Nothing changes in a folder that can't be written, such as an installed sample's.
        if not os.access(self.path, os.W_OK):
            yield True
            return
        lock = FileLock(self.path / f"{name}.lock")
        try:
            lock.acquire(timeout)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def _numbered(self, kind: str) -> list[Path]:
        return [path for path in self.path.iterdir() if re.fullmatch(rf"{kind}-\d+", path.name)]


def _number(path: Path) -> int:
    return int(path.name.rpartition("-")[2])


def read_summary(tables: Path) -> Summary | None:
    """None if these tables are gone or damaged."""
    try:
        values = json.loads((tables / SUMMARY).read_bytes())
        return Summary(**values | {"manifest": Manifest(**values["manifest"])})
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None


def write_json(path: Path, value: Manifest | Summary) -> None:
    path.write_text(json.dumps(asdict(value), indent=2) + "\n", encoding="utf-8")
    flush_to_disk(path)


def flush_to_disk(path: Path) -> None:
    """So that a power cut can't leave a renamed file without its content."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def segments(journal: Path) -> list[Path]:
    """A journal's segments in order. Each is named for the first and last commit that it holds."""
    names = [path.name for path in journal.iterdir()] if journal.is_dir() else []
    spans = [tuple(map(int, name.split("-"))) for name in names if re.fullmatch(r"\d+-\d+", name)]
    kept, covered = [], 0
    # A merged segment hides the ones that it was made from.
    for first, last in sorted(spans, key=lambda span: (span[0], -span[1])):
        if first > covered:
            kept.append(journal / segment_name(first, last))
            covered = last
    return kept


def segment_name(first: int, last: int) -> str:
    return f"{first:06d}-{last:06d}"


def count_commits(found: list[Path]) -> int:
    return max(map(_number, found), default=0)
