"""Runs OQL on a crawl. The explorer, the command line, Python and exports all come through here."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import duckdb
from cachetools import LRUCache

from crawler.errors import CrawlError
from crawler.reader import StoredCrawl, open_crawl
from crawler.store.database import confine, connect, create_view, reading
from crawler.store.folder import CrawlFolder
from explorer.catalogue import TABLES, datasets, url_dataset
from explorer.query.cancellation import QueryCancelledError, current_cancellation
from oql import ast
from oql.catalogue import Catalogue, Field
from oql.check import check
from oql.errors import OqlError
from oql.plan import Plan, Predicate
from oql.reading import read_and_check
from oql.sql import Statement, count_by, count_rows, select_rows, standalone

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
P = ParamSpec("P")
Row = tuple[Any, ...]
_BATCH_ROWS = 50_000
_SLICE_ROWS = 2_000_000
_ATTEMPTS = 5
_KEPT_ROWS = 10_000


class TablesReplacedError(CrawlError):
    """The crawl got newer tables before these could be read."""


class Session:
    """One set of a crawl's tables, open for queries from any thread."""

    def __init__(self, crawl: StoredCrawl) -> None:
        self.crawl = crawl
        self.catalogue = Catalogue(datasets(crawl.manifest), regex_problem)
        with_urls = {**self.catalogue.datasets, "urls": url_dataset(crawl.manifest)}
        self._own_catalogue = Catalogue(with_urls, regex_problem)
        self._spill = TemporaryDirectory(prefix="linkatlas-", ignore_cleanup_errors=True)
        self._database = connect(Path(self._spill.name))
        with self._cursor() as cursor:
            cursor.execute(
                "SET GLOBAL parquet_metadata_cache = true;"
                # So that a page of ids skips the row groups that hold none of them.
                "SET GLOBAL dynamic_or_filter_threshold = 1000"
            )
            for table in TABLES:
                create_view(cursor, table, [crawl.file(table)])
            confine(cursor, crawl.tables)
        # The tables never change, so small answers can be kept.
        self._kept: LRUCache[bytes, list[Row]] = LRUCache(_KEPT_ROWS, getsizeof=lambda rows: len(rows) + 1)
        self._lock = threading.Lock()

    def prepare(self, dataset: str, text: str) -> tuple[ast.Query, Plan]:
        """Read and check OQL, or Oncrawl's JSON."""
        return read_and_check(text, self.catalogue, dataset)

    def plan(self, dataset: str, query: ast.Query) -> Plan:
        """For a query that the explorer built."""
        return check(query, self._own_catalogue, dataset)

    def fields(self, dataset: str) -> Mapping[str, Field]:
        return self._own_catalogue.dataset(dataset).fields

    def rows(self, plan: Plan, offset: int = 0, count: int | None = None) -> list[Row]:
        return self._fetch(select_rows(plan, offset, count))

    def count(self, plan: Plan) -> int:
        return int(self._fetch(count_rows(plan))[0][0])

    def counts(self, dataset: str, predicate: Predicate | None, by: Sequence[Field]) -> list[Row]:
        """Each combination of the fields' values, followed by its number of rows."""
        return self._fetch(count_by(dataset, predicate, by))

    def sql(self, plan: Plan, only_count: bool = False, is_relative: bool = False) -> str:
        """A statement that gives the same rows in any DuckDB on this machine, or one started in the crawl's folder."""
        sql = standalone(plan, only_count)
        files = {table: self.crawl.file(table) for table in TABLES if f'"{table}"' in sql}
        if is_relative:
            files = {table: file.relative_to(self.crawl.path) for table, file in files.items()}
        tables = ",\n".join(f'"{table}" AS NOT MATERIALIZED ({reading([file])})' for table, file in files.items())
        return f"WITH {tables}\n{sql};"

    def batches(self, plan: Plan) -> "Iterator[pa.RecordBatch]":
        """All rows, a piece at a time. There is always a first piece, so that the columns' types are known."""
        import pyarrow as pa

        has_begun = False
        with CrawlFolder(self.crawl.path).keeping(self.crawl.tables):
            for ids in self._slices(plan):
                sql, parameters = select_rows(plan, ids=ids)
                with self._cursor(may_retry=not has_begun) as cursor:
                    relation = _interruptible(cursor, cursor.sql, sql, params=parameters)
                    reader = _interruptible(cursor, relation.to_arrow_reader, _BATCH_ROWS)
                    while (batch := _interruptible(cursor, lambda: next(reader, None))) is not None:  # noqa: B023
                        has_begun = True
                        yield batch.rename_columns(plan.names)
        if not has_begun:
            yield pa.RecordBatch.from_pylist([], reader.schema).rename_columns(plan.names)

    def _slices(self, plan: Plan) -> Sequence[range | None]:
        """Link rows in the crawl's order come a range of ids at a time, so that nothing large is sorted."""
        total = self.crawl.summary.rows[plan.dataset.name]
        is_plain = not (plan.order or plan.grouping or plan.limit is not None)
        if is_plain and plan.dataset.name in ("links", "resources") and total > _SLICE_ROWS:
            return [range(first, first + _SLICE_ROWS) for first in range(0, total, _SLICE_ROWS)]
        return [None]

    def _fetch(self, statement: Statement) -> list[Row]:
        key = sha256(repr(statement).encode()).digest()
        with self._lock:
            if (rows := self._kept.get(key)) is not None:
                return rows
        with self._cursor() as cursor:
            rows = _interruptible(cursor, lambda: cursor.execute(*statement).fetchall())
        if len(rows) < _KEPT_ROWS // 4:
            with self._lock:
                self._kept[key] = rows
        return rows

    @contextmanager
    def _cursor(self, may_retry: bool = True) -> Iterator[duckdb.DuckDBPyConnection]:
        """The one place where DuckDB's errors are put into our words. Through Arrow they come as OSError."""
        try:
            with self._database.cursor() as cursor, current_cancellation().watching(cursor.interrupt):
                yield cursor
        except (duckdb.Error, OSError) as error:
            if str(error).upper().startswith("INTERRUPT"):
                raise QueryCancelledError from None
            if str(error).startswith("Out of Memory"):
                raise OqlError("The query ran out of memory. Narrow it, or set LINKATLAS_MEMORY, say to 4GB.") from None
            if CrawlFolder(self.crawl.path).latest_tables() != self.crawl.tables:
                kind = TablesReplacedError if may_retry else CrawlError
                raise kind("The crawl changed while it was being read. Try again.") from None
            raise CrawlError(
                f"Can't read {self.crawl.tables} ({_first_line(error)}). "
                "If it is damaged, delete that folder: it is rebuilt from the crawl's journal."
            ) from None


def with_session(
    path: Path, use: Callable[[Session], T], open_session: Callable[[StoredCrawl], Session] = Session
) -> T:
    """Call `use` on the crawl's current tables, and again if they are replaced meanwhile."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return use(open_session(open_crawl(path)))
        except TablesReplacedError:
            continue
    return use(open_session(open_crawl(path)))


def regex_problem(pattern: str) -> str | None:
    with duckdb.cursor() as cursor:
        try:
            cursor.execute("SELECT regexp_matches('', ?)", [pattern]).fetchall()
        except duckdb.InvalidInputException as error:
            return _first_line(error)
    return None


def _interruptible(cursor: duckdb.DuckDBPyConnection, call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Wait for DuckDB from outside. A thread that works for it notices Ctrl-C only between long tasks."""
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(call, *args, **kwargs)
        try:
            while not work.done():
                wait([work], timeout=0.1)
        finally:
            while not work.done():
                cursor.interrupt()
                wait([work], timeout=0.05)
        return work.result()


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rpartition("Error: ")[2][:200]
