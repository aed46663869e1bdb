"""The folder where a user's crawls and views are kept, and the samples that ship with linkatlas."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_data_path

from crawler.base.errors import CrawlError, did_you_mean
from crawler.model.urls import UrlRules
from crawler.store.completeness import gaps_of
from crawler.store.folder import CrawlFolder, Manifest, Summary, part_folders, read_summary
from crawler.store.own_files import MANIFEST
from explorer.engine.files import slug

_PACKAGE = Path(__file__).parents[1]
# A wheel has the samples inside the package. A checkout has them beside it.
_SAMPLES = _PACKAGE / "samples" if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent / "sample_crawls"


class Workspace:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        path = path or os.environ.get("LINKATLAS_WORKSPACE")
        self.path = Path(path).expanduser() if path else user_data_path("linkatlas", appauthor=False)
        self.views = self.path / "views"
        self.segments = self.path / "segments"
        self.short_links = self.path / "short-links"
        self.token_file = self.path / "token"

    def own_crawls(self) -> dict[str, Path]:
        """The user's crawls by name, newest first."""
        return _crawls_in(self.path)

    def crawls(self) -> dict[str, Path]:
        """The user's crawls, then the samples."""
        own = self.own_crawls()
        return own | {name: path for name, path in sorted(_crawls_in(_SAMPLES).items()) if name not in own}

    def find(self, name: str) -> Path:
        """A crawl by its folder, or by its name in the workspace."""
        path, crawls = Path(name).expanduser(), self.crawls()
        if CrawlFolder(path).holds_crawl:
            return path
        if name in crawls:
            return crawls[name]
        if path.exists():
            raise CrawlError(f"{path} is not a crawl: it has no {MANIFEST}.")
        hint = did_you_mean(name, crawls) or f" The newest are: {', '.join(list(crawls)[:5])}."
        raise CrawlError(f"'{name}' is neither a folder nor a crawl in the workspace {self.path}.{hint}")

    def find_own(self, name: str) -> Path:
        """A crawl that may be changed."""
        if is_sample(path := self.find(name)):
            raise CrawlError(f"{name} is a sample, which stays as it is. Copy {path} and work on the copy.")
        return path

    def folder_for(self, start: str | Sequence[str] | None, out: Path | None, resume: bool, kind: str = "") -> Path:
        """Where a crawl goes: the folder given, else a new one here, or on resuming the site's latest."""
        if out:
            return out.expanduser()
        host = _host(start)
        if not resume:
            name = re.sub(r"[^a-z0-9.-]", "_", host or "list")[:100]
            return self.free_path(f"{name}{kind and '-'}{kind}-{datetime.now():%Y-%m-%d-%H%M}")
        for latest, _ in chain(self._crawls_of(host), self._crawls_of(host, Manifest.may_have_started_from)):
            return latest
        raise CrawlError(f"The workspace has no crawl of {host or 'any site'} to resume. Name its folder with --out.")

    def with_site_zones(
        self, start: str | Sequence[str] | None, options: Mapping[str, Any], tell: Callable[[str], object]
    ) -> dict[str, Any]:
        """A new crawl with no zone rules gets those of its site's latest, so that the two can be compared."""
        from crawler.model.settings import Zones

        given = options.get("zones")
        # Saying whether to detect zones is no rule of its own.
        has_none = given is None or (isinstance(given, dict) and given.keys() == {"detect"})
        for path, manifest in self._crawls_of(_host(start)) if isinstance(start, str) and has_none else ():
            if not (manifest.imported_from or manifest.is_list):
                zones = Zones.model_validate(manifest.settings["zones"])
                if not (zones.selectors or zones.moves or zones.detect is False) or zones.table() == given:
                    break
                tell(f"The zone rules are those of {path.name}.")
                return {**options, "zones": zones.table() | (given or {})}
        return dict(options)

    def folder_for_import(self, file_name: str) -> Path:
        return self.free_path(f"{slug(file_name.partition('.')[0], 'import')}-{datetime.now():%Y-%m-%d-%H%M}")

    def free_path(self, name: str) -> Path:
        """Where a new crawl of this name goes, with a number if the name is taken."""
        path, copies = self.path / name, 1
        while (
            path.exists()
            or path in (self.views, self.segments, self.short_links, self.token_file)
            or path.name in self.crawls()
        ):
            copies += 1
            path = self.path / f"{name}-{copies}"
        return path

    def _crawls_of(
        self, host: str | None, fits: Callable[[Manifest, str], bool] = Manifest.started_from
    ) -> Iterator[tuple[Path, Manifest]]:
        """The crawls of a host, or of any host, newest first."""
        for path in self.own_crawls().values():
            try:
                manifest = CrawlFolder(path).read_manifest()
            except CrawlError:
                continue
            if host is None or fits(manifest, host):
                yield path, manifest


class CrawlFacts(NamedTuple):
    start_url: str | None
    started: str | None
    state: str
    pages: int | None
    links: int | None


def facts_of(path: Path, on_damage: Callable[[str], object] = lambda _: None) -> CrawlFacts:
    """From what is on disk now. A list must not wait for tables to be built, or fail on one bad crawl."""
    folder = CrawlFolder(path)
    try:
        manifest = folder.read_manifest()
    except CrawlError as error:
        on_damage(str(error))
        return CrawlFacts(None, None, "unreadable", None, None)
    state: str = (
        "sample" if is_sample(path) else manifest.ending or ("running" if folder.is_running() else "interrupted")
    )
    summary = _stored_summary(path) if manifest.ending else None
    if state == "complete" and manifest.gaps is None and summary and gaps_of(summary):
        state = "incomplete"
    if state == "complete":
        state = "from a bundle" if manifest.is_from_bundle else "imported" if manifest.imported_from else state
    is_current = summary and not summary.is_behind(manifest, part_folders(folder.journal_path(manifest.journal)))
    rows = summary.rows if summary and is_current else {}
    return CrawlFacts(manifest.start_url, manifest.started_at, state, rows.get("pages"), rows.get("links"))


def stored_rows(path: Path) -> dict[str, int]:
    """The rows of each table as it is on disk, which may be behind a running crawl."""
    summary = _stored_summary(path)
    return summary.rows if summary else {}


def _stored_summary(path: Path) -> Summary | None:
    tables = CrawlFolder(path).latest_tables()
    return read_summary(tables) if tables else None


def is_sample(path: Path) -> bool:
    return path.resolve().parent == _SAMPLES.resolve()


def crawls_beside(path: Path) -> list[Path]:
    return list(_crawls_in(path.resolve().parent).values())


def _host(start: str | Sequence[str] | None) -> str | None:
    try:
        return UrlRules().parse_typed(start if isinstance(start, str) else start[0]).host if start else None
    except ValueError as error:
        raise CrawlError(str(error)) from None


def _crawls_in(folder: Path) -> dict[str, Path]:
    manifests = sorted(folder.glob(f"*/{MANIFEST}"), key=lambda path: (-path.stat().st_mtime, path))
    return {path.parent.name: path.parent for path in manifests}
