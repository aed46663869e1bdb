"""Everything that the explorer's owner can change."""

import re
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from crawler.base.errors import CrawlError
from crawler.base.progress import Reporter
from crawler.discover.url_list import read_list_text
from crawler.fetch.start import parse_addresses
from crawler.jobs.own_process import OwnProcess
from crawler.jobs.preview import ZonedLink
from crawler.jobs.reopening import reopened_settings
from crawler.model.settings import validate
from crawler.store.folder import CrawlFolder
from explorer.engine.files import slug
from explorer.services.sessions import SessionCache
from explorer.web.hosting.jobs import Jobs, Steps
from explorer.workspace.bundle import open_bundle
from explorer.workspace.folder import is_sample
from explorer.workspace.segment_file import SegmentFile, read_segments
from explorer.workspace.views.offered import saved_views
from explorer.workspace.views.store import StoredView, read_view_file

Options = Mapping[str, Any]
Upload = tuple[str, str]
"""Its name here, and the file's own."""
_naming = threading.Lock()


class OwnerActions:
    def __init__(self, library: SessionCache, jobs: Jobs, uploads: Path) -> None:
        self._library, self._workspace, self._uploads = library, library.workspace, uploads
        self.jobs = jobs
        self.views = saved_views(library.workspace)

    def crawl(
        self,
        start: str | Sequence[str],
        options: Options,
        then_check: bool = False,
        expected: Sequence[str | None] = (),
        name: str = "",
    ) -> str:
        """Gives the new crawl's name. Wrong settings are refused here, before anything runs."""
        if "browser" in options:
            raise CrawlError(
                "The setting 'browser' runs a program, so a web page can't give it. Set LINKATLAS_BROWSER."
            )
        if not parse_addresses([start] if isinstance(start, str) else start, validate(options)):
            raise CrawlError("Give a URL to start from.")
        with _naming:
            if any(job.is_running and job.steps.get("crawl", {}).get("start") == start for job in self.jobs.all()):
                raise CrawlError("That is being crawled already. Its progress is at the top of this page.")
            path = self._workspace.folder_for(start, None, resume=False, kind="redirects" if expected else "")
            path = self._workspace.free_path(slug(name, path.name, keep=".")) if name else path
            path.mkdir(parents=True)
            told: list[str] = []
            options = self._workspace.with_site_zones(start, options, told.append)
            steps: Steps = {"crawl": {"start": start, "options": options, "expected": expected}}
            self.jobs.start(path, {**steps, "check": {"options": options}} if then_check else steps, messages=told)
        return path.name

    def resume(self, path: Path, options: Options) -> None:
        self._check_options(path, options)
        self.jobs.start(path, {"crawl": {"start": None, "options": options, "resume": True}})

    def check_headers(self, path: Path, options: Options) -> None:
        self._check_options(path, options)
        self.jobs.start(path, {"check": {"options": options}})

    def try_zones(
        self, path: Path, urls: Sequence[str], zones: Options, options: Options
    ) -> list[tuple[str, ZonedLink]]:
        rows = OwnProcess("try_zones", path, Reporter(), urls=urls, zones=zones, options=options).wait()
        return [(before, ZonedLink(*link)) for before, link in rows]

    def rezone(self, path: Path, zones: Options) -> str:
        """Gives the name of the crawl that gets the rules, which for a sample is a copy."""
        validate({"zones": zones})
        path = self._changeable(path)
        fields = CrawlFolder(path).read_manifest().settings["fields"]
        self.jobs.start(path, {"rezone": {"options": {"zones": zones, "fields": fields}}})
        return path.name

    def move_block(self, path: Path, region: str, block: str, zone: str | None) -> str:
        """With no zone, the block gets back the one that it had. Gives the name of the crawl, as `rezone` does."""
        manifest = CrawlFolder(path).read_manifest()
        moves = [move for move in manifest.zone_moves if (move["region"], move["block"]) != (region, block)]
        moves += [{"region": region, "block": block, "zone": zone}] if zone else []
        return self.rezone(path, validate(manifest.settings).zones.table() | {"moves": moves})

    def import_files(
        self, uploads: Sequence[Upload], start: str | None, hosts: Sequence[str], columns: Mapping[str, str]
    ) -> None:
        files = [(self._upload(upload), name) for upload, name in uploads]
        with _naming:
            path = self._workspace.folder_for_import(files[0][1])
            path.mkdir(parents=True)
        arguments = {"files": files, "start": start, "hosts": hosts, "columns": columns}
        self.jobs.start(path, {"import": arguments}, [file for file, _ in files])

    def add_data(self, path: Path, upload: Upload, options: Options) -> str:
        """Gives the name of the crawl that gets the data, which for a sample is a copy."""
        file, path = self._upload(upload[0]), self._changeable(path)
        self.jobs.start(path, {"add_data": {"file": (file, upload[1]), **options}}, [file])
        return path.name

    def remove_data(self, path: Path, names: Sequence[str]) -> None:
        self.jobs.start(_own(path), {"remove_data": {"names": names}})

    def segments(self, path: Path) -> SegmentFile:
        return SegmentFile(self._workspace, path)

    def load_segments(self, path: Path, upload: str, file_name: str) -> None:
        segments = self.segments(path)
        with self._uploaded(upload) as file:
            segments.replace(read_segments(file, segments.manifest, file_name))

    def read_list(self, upload: str, file_name: str) -> str:
        with self._uploaded(upload) as file:
            return read_list_text(file, file_name)

    def delete(self, path: Path) -> None:
        CrawlFolder(_own(path)).delete()

    def new_upload(self) -> Path:
        return self._uploads / uuid4().hex

    def open_bundle(self, upload: str, file_name: str) -> str:
        with self._uploaded(upload) as file:
            return open_bundle(file, self._workspace, source=file_name).name

    def import_view(self, upload: str, file_name: str) -> StoredView:
        with self._uploaded(upload) as file:
            return self.views.add(read_view_file(file, file_name))

    def has_upload(self, name: str) -> bool:
        return bool(re.fullmatch("[0-9a-f]{32}", name)) and (self._uploads / name).is_file()

    def discard_upload(self, name: str) -> None:
        self._upload(name).unlink()

    def _upload(self, name: str) -> Path:
        if not self.has_upload(name):
            raise CrawlError("The file did not arrive. Choose it again.")
        return self._uploads / name

    @contextmanager
    def _uploaded(self, name: str) -> Iterator[Path]:
        path = self._upload(name)
        try:
            yield path
        finally:
            path.unlink()

    def _changeable(self, path: Path) -> Path:
        """A sample is copied."""
        if not is_sample(path):
            return path
        return shutil.copytree(path, self._workspace.free_path(f"{path.name}-copy"), copy_function=shutil.copyfile)

    def _check_options(self, path: Path, options: Options) -> None:
        reopened_settings(CrawlFolder(_own(path)).read_manifest(), options)


def _own(path: Path) -> Path:
    if is_sample(path):
        raise CrawlError("This is a sample of a made-up site, and stays as it is. Crawl a site of your own.")
    return path
