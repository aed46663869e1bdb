"""The Python API, for notebooks and scripts. It is installed as `linkatlas`."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from crawler.base.errors import CrawlError
from crawler.jobs.own_process import OwnProcess
from explorer.cli.terminal import live_progress
from explorer.datasets.session import Session
from explorer.datasets.what_if import WhatIf
from explorer.engine.cancellation import Cancellation, QueryCancelledError
from explorer.engine.export.writing import write
from explorer.engine.files import Format, destination
from explorer.services.diagnosis import why_so_few_pages
from explorer.services.sessions import Against, SessionCache
from explorer.workspace.folder import Workspace
from oql import ast
from oql.catalogue import Field
from oql.completion import Completion, complete
from oql.errors import OqlError
from oql.json_writer import write_json
from oql.plan import Plan
from oql.printer import to_text

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "Crawl",
    "CrawlError",
    "OqlError",
    "PartialCrawlWarning",
    "QueryCancelledError",
    "Result",
    "crawl",
    "import_files",
    "open_crawl",
]

T = TypeVar("T")
_Path = str | os.PathLike[str]


class PartialCrawlWarning(UserWarning):
    """The crawl covers only part of its site, so inlinks and orphans do too."""


class Crawl:
    """A stored crawl. If it is still running, each query sees what it has by then."""

    def __init__(self, path: Path, workspace: Workspace) -> None:
        self.path, self._library = path.resolve(), SessionCache(workspace)
        if notice := self.partial_notice:
            warnings.warn(notice, PartialCrawlWarning, stacklevel=3)
        if notice := self._use(lambda session: session.crawl.outdated_notice()):
            warnings.warn(notice, stacklevel=3)

    def __repr__(self) -> str:
        return f"Crawl({str(self.path)!r})"

    @property
    def start_url(self) -> str:
        return self._use(lambda session: session.crawl.manifest.start_url)

    @property
    def partial_notice(self) -> str | None:
        """Why the crawl covers only part of its site, or None if it is whole."""
        return self._use(lambda session: session.crawl.partial_notice())

    def fields(self, dataset: str) -> dict[str, Field]:
        return self._use(lambda session: dict(session.catalogue.dataset(dataset).fields))

    def complete(self, dataset: str, text: str, cursor: int | None = None) -> Completion:
        """What can be typed at the cursor, which by default is at the end."""
        at = len(text) if cursor is None else cursor
        return self._use(lambda session: complete(text, at, session.catalogue, dataset))

    def query(self, dataset: str, oql: str = "") -> "Result":
        """Check OQL or Oncrawl's JSON now. It runs when the result is asked for."""
        return _warned(self._use, dataset, oql, Session.predated)

    def main_texts(self) -> Iterator[tuple[str, str]]:
        """The URL of each page that has words in the zone `main`, and those words."""
        from crawler.analyse.main_text import main_texts

        return main_texts(self.path)

    def what_if(
        self, oql: str = "", *, remove: str = "", add: Iterable[tuple[str, str]] = (), fix_redirects: bool = False
    ) -> "Result":
        """What it does to each page to remove the links that match a filter, add some, or skip their redirects."""
        lines = "".join(f"{origin}\t{target}\n" for origin, target in add)
        return _warned(
            partial(self._use, what_if=WhatIf(remove, lines, fix_redirects)), "what_if", oql, Session.predated
        )

    def page_changes(self, before: "Crawl", oql: str = "", *, hosts: Mapping[str, str] | None = None) -> "Result":
        """Since an earlier crawl. `hosts` maps its hosts to this one's."""
        return self._changes("page_changes", before, oql, hosts or {})

    def link_changes(self, before: "Crawl", oql: str = "", *, hosts: Mapping[str, str] | None = None) -> "Result":
        return self._changes("link_changes", before, oql, hosts or {})

    def add_data(self, file: _Path, **options: Any) -> None:
        """Add a table's columns as page fields. The options are `url_column`, `prefix`, `duplicates` and `decimal`."""
        from crawler.jobs.adding_data import add_data

        with live_progress() as reporter:
            add_data(
                self._library.workspace.find_own(str(self.path)), (Path(file), Path(file).name), reporter, **options
            )

    def _changes(self, dataset: str, before: "Crawl", oql: str, hosts: Mapping[str, str]) -> "Result":
        use = partial(self._use, against=Against(before.path, ["=".join(pair) for pair in hosts.items()]))
        return _warned(use, dataset, oql, Session.notices, stacklevel=4)

    def _use(self, use: Callable[[Session], T], what_if: WhatIf | None = None, against: Against | None = None) -> T:
        return self._library.use(self.path, use, what_if, against)


class Result:
    """A checked query. Interrupting Python stops it, and so does `cancel` from another thread."""

    def __init__(self, use: Callable[[Callable[[Session], Any]], Any], dataset: str, oql: str) -> None:
        self._use, self._dataset, self._text = use, dataset, oql
        self._running: set[Cancellation] = set()
        self._lock = threading.Lock()
        self.oql: str = self._run(lambda _session, query, _plan: to_text(query))
        """The query as canonical text."""

    def __repr__(self) -> str:
        return f"Result({self._dataset!r}, {self.oql!r})"

    def count(self) -> int:
        return self._run(lambda session, _, plan: session.count(plan))

    def to_arrow(self) -> pa.Table:
        return self._run(lambda session, _, plan: pa.Table.from_batches(list(session.batches(plan))))

    def to_pandas(self) -> "pd.DataFrame":
        """Whole numbers and yes/no fields keep their types where values are missing."""
        import pandas as pd

        nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
        frame: pd.DataFrame = self.to_arrow().to_pandas(types_mapper=nullable.get)
        return frame

    def export(self, path: _Path) -> None:
        """Stream all rows to a .csv, .jsonl, .parquet or .xlsx file."""
        output_format = Format.of_file(Path(path))

        def run(session: Session, _query: ast.Query, plan: Plan) -> None:
            with destination(Path(path)) as out:
                write(output_format, plan.names, partial(session.pieces, plan), out, tell=warnings.warn)

        self._run(run)

    def to_sql(self) -> str:
        return self._run(lambda session, _, plan: session.sql(plan))

    def to_oncrawl(self) -> str:
        return self._run(lambda session, query, _: write_json(query, session.catalogue, self._dataset))

    def cancel(self) -> None:
        """Make whatever this result is running raise QueryCancelledError."""
        with self._lock:
            for cancellation in self._running:
                cancellation.cancel()

    def _run(self, run: Callable[[Session, ast.Query, Plan], T]) -> T:
        cancellation = Cancellation()
        with self._lock:
            self._running.add(cancellation)
        try:
            with cancellation.active():
                result: T = self._use(lambda session: run(session, *session.prepare(self._dataset, self._text)))
                return result
        finally:
            with self._lock:
                self._running.remove(cancellation)


def _warned(
    use: Callable[[Callable[[Session], Any]], Any],
    dataset: str,
    oql: str,
    notices: Callable[[Session, Plan], list[str]],
    stacklevel: int = 3,
) -> Result:
    for notice in use(lambda session: notices(session, session.prepare(dataset, oql)[1])):
        warnings.warn(notice, stacklevel=stacklevel)
    return Result(use, dataset, oql)


def open_crawl(name: _Path, workspace: _Path | None = None) -> Crawl:
    """Open a crawl by its folder, or by its name in the workspace."""
    return Crawl(Workspace(workspace).find(os.fspath(name)), Workspace(workspace))


def crawl(
    start: str | Sequence[str],
    out: _Path | None = None,
    *,
    config: _Path | None = None,
    resume: bool = False,
    workspace: _Path | None = None,
    **settings: Any,
) -> Crawl:
    """Crawl from a URL, or fetch a list of them, and wait for the end. `settings` override the config file."""
    from crawler.model.settings import read_config

    options = (read_config(Path(config)) if config else {}) | settings
    start = start if isinstance(start, str) else list(start)
    folder = Workspace(workspace).folder_for(start, Path(out) if out else None, resume)
    with live_progress() as reporter:
        if not (out or resume):
            options = Workspace(workspace).with_site_zones(start, options, reporter.tell)
        OwnProcess("crawl", folder, reporter, start=start, options=options, resume=resume).wait()
        for cause in SessionCache(Workspace(workspace)).use(folder, why_so_few_pages):
            reporter.tell(cause)
    return Crawl(folder, Workspace(workspace))


def import_files(
    *files: _Path,
    out: _Path | None = None,
    start: str | None = None,
    hosts: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    workspace: _Path | None = None,
) -> Crawl:
    """Make a crawl from other tools' exports. `columns` gives the header of some roles, such as source and target."""
    from crawler.jobs.importing import import_files as run

    if not files:
        raise CrawlError("Give a file to import.")
    folder = Path(out) if out else Workspace(workspace).folder_for_import(Path(files[0]).name)
    with live_progress() as reporter:
        run([(Path(file), Path(file).name) for file in files], folder, reporter, start, hosts, columns)
    return Crawl(folder, Workspace(workspace))
