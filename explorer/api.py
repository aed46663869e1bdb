"""The Python API, for notebooks and scripts. It is installed as `linkatlas`."""

import os
import threading
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from crawler.errors import CrawlError
from crawler.jobs.own_process import OwnProcess
from crawler.reader import StoredCrawl
from explorer.cli.terminal import live_progress
from explorer.export import write
from explorer.files import Format, destination
from explorer.query.cancellation import Cancellation, QueryCancelledError
from explorer.query.core import Session, with_session
from explorer.workspace import Workspace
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
    "open_crawl",
]

T = TypeVar("T")
_Path = str | os.PathLike[str]


class PartialCrawlWarning(UserWarning):
    """The crawl covers only part of its site, so inlinks and orphans do too."""


class Crawl:
    """A stored crawl. If it is still running, each query sees what it has by then."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._session: Session | None = None
        if notice := self.partial_notice:
            warnings.warn(notice, PartialCrawlWarning, stacklevel=3)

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
        return Result(self, dataset, oql)

    def _use(self, use: Callable[[Session], T]) -> T:
        return with_session(self.path, use, self._current_session)

    def _current_session(self, stored: StoredCrawl) -> Session:
        if self._session is None or self._session.crawl != stored:
            self._session = Session(stored)
        return self._session


class Result:
    """A checked query. Interrupting Python stops it, and so does `cancel` from another thread."""

    def __init__(self, crawl: Crawl, dataset: str, oql: str) -> None:
        self._crawl, self._dataset, self._text = crawl, dataset, oql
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
                write(output_format, session.batches(plan), out, tell=warnings.warn)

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
                return self._crawl._use(lambda session: run(session, *session.prepare(self._dataset, self._text)))
        finally:
            with self._lock:
                self._running.remove(cancellation)


def open_crawl(name: _Path, workspace: _Path | None = None) -> Crawl:
    """Open a crawl by its folder, or by its name in the workspace."""
    return Crawl(Workspace(workspace).find(os.fspath(name)))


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
    from crawler.settings import read_config

    options = (read_config(Path(config)) if config else {}) | settings
    start = start if isinstance(start, str) else list(start)
    folder = Workspace(workspace).folder_for(start, Path(out) if out else None, resume)
    with live_progress() as reporter:
        OwnProcess("crawl", folder, reporter, start=start, options=options, resume=resume).wait()
    return Crawl(folder)
