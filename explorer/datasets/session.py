"""Runs OQL on a crawl. The explorer, the command line, Python and exports all come through here."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import duckdb
from cachetools import LRUCache

from crawler.analyse.opening import StoredCrawl, can_be_rebuilt
from crawler.base.errors import CrawlError
from crawler.store.database import confine, connect
from crawler.store.folder import CrawlFolder
from crawler.store.table_sql import rows_of
from explorer.datasets.catalogue import STORED_TABLES, datasets, url_dataset
from explorer.datasets.changes.comparison import build_link_changes, build_page_changes
from explorer.datasets.lens import Lens
from explorer.datasets.segments import checked
from explorer.datasets.used_fields import stored_columns, used_fields
from explorer.datasets.what_if import build_what_if
from explorer.engine.cancellation import QueryCancelledError, current_cancellation
from explorer.engine.patterns import first_line, regex_problem
from explorer.engine.pieces import Reader, arrow_batches
from oql import ast
from oql.catalogue import Catalogue, Field
from oql.check import check
from oql.errors import OqlError, either
from oql.expressions import Statement
from oql.plan import Plan, Predicate, RelatedCount, compared_fields
from oql.reading import read_and_check
from oql.sql import count_by, count_rows, select_rows, standalone
from oql.windows import Window, leading_values, narrowed

if TYPE_CHECKING:
    import pyarrow as pa

    from crawler.analyse.what_if import Step

T = TypeVar("T")
P = ParamSpec("P")
Row = tuple[Any, ...]
_SLICE_ROWS = 1_000_000
# Read as one window, for which only their own URLs are looked up.
_FEW_ROWS = 1000
_KEPT_ROWS = 10_000


class TablesReplacedError(CrawlError):
    """The crawl got newer tables before these could be read."""


class Session:
    """One set of a crawl's tables, open for queries from any thread."""

    def __init__(self, crawl: StoredCrawl, lens: Lens | None = None) -> None:
        self.crawl, self.lens = crawl, lens or Lens()
        before = self.lens.baseline.crawl if self.lens.baseline else None
        offered = datasets(crawl.manifest, self.lens.segments.names, before.manifest if before else None)
        self.catalogue = Catalogue(offered, regex_problem)
        self._own_catalogue = Catalogue({**offered, "urls": url_dataset(crawl.manifest)}, regex_problem)
        self._sources = {"": crawl} | ({"before_": before} if before else {})
        # The tables never change, so small answers can be kept.
        self._kept: LRUCache[bytes, list[Row]] = LRUCache(_KEPT_ROWS, getsizeof=lambda rows: len(rows) + 1)
        self._derived: set[str] = set()
        self._unopened = {
            prefix + table: (source, table) for prefix, source in self._sources.items() for table in STORED_TABLES
        }
        self._lock, self._opening, self._deriving = threading.Lock(), threading.Lock(), threading.RLock()
        self._spill: TemporaryDirectory[str] | None = None
        # On a full disk, the queries that fit in memory still run.
        with suppress(OSError):
            self._spill = TemporaryDirectory(prefix="linkatlas-", ignore_cleanup_errors=True)
        self._database = connect(Path(self._spill.name) if self._spill else None)
        with self.cursor() as cursor:
            cursor.execute(
                "SET GLOBAL parquet_metadata_cache = true;"
                # So that a page of ids skips the row groups that hold none of them.
                "SET GLOBAL dynamic_or_filter_threshold = 1000"
            )
            confine(cursor, [source.tables for source in self._sources.values()])

    def notices(self, plan: Plan | None = None) -> list[str]:
        """What everyone who reads the crawl, or these rows of it, must be told."""
        dataset, baseline = plan.dataset.name if plan else None, self.lens.baseline
        # A redirect map is checked by a list crawl, whose link metrics its rows do not use.
        partial = [] if dataset == "redirect_map" else [self.crawl.partial_notice()]
        own = baseline.notices(self.crawl, is_about_links=dataset == "link_changes") if baseline else partial
        outdated = [source.outdated_notice() for source in self._sources.values()]
        about_rows = [self._unmeasured(plan), *self.predated(plan)] if plan else []
        return [notice for notice in (*outdated, *own, *about_rows) if notice]

    def lacking(self, plan: Plan) -> str | None:
        """Says so if the query tests what the crawl has in no row."""
        tested = self._columns(plan, compared_fields(plan.row_predicate))
        absent = [key for key in tested if (lack := self.crawl.missing.get(key)) and not lack.is_partial]
        return self._unmeasured(plan) or " ".join(self.crawl.missing_notices(absent)) or None

    def predated(self, plan: Plan) -> list[str]:
        """Says so if the query uses a field that is newer than a crawl."""
        if not any(source.missing for source in self._sources.values()):
            return []
        used = self._columns(plan, used_fields(plan))
        notices = list(self.crawl.missing_notices(used))
        if before := self._sources.get("before_"):
            earlier = [(table.removeprefix("before_"), name) for table, name in used if table.startswith("before_")]
            notices += [f"{before.path.name}: {notice}" for notice in before.missing_notices(earlier)]
        return notices

    def _columns(self, plan: Plan, fields: Iterable[Field]) -> list[tuple[str, str]]:
        columns = list(stored_columns(plan.dataset.name, fields))
        if ("segments", "segment") in columns:
            for _, rule in checked(self.lens.segments.rules, self.crawl.manifest):
                columns += stored_columns("pages", compared_fields(rule))
        return columns

    def _unmeasured(self, plan: Plan) -> str | None:
        if plan.dataset.name == "redirect_map":
            return None if self.crawl.summary.rows["redirect_map"] else "This crawl is not the check of a redirect map."
        manifest = self.crawl.manifest
        # Search Console's position is another field than a link's.
        tested = {
            field.column for field in plan.tested_fields() if field.values or field.column not in manifest.data_fields
        }
        has_counts = any(isinstance(field, RelatedCount) for field in plan.tested_fields())
        names = sorted((tested | {plan.dataset.name}).intersection(manifest.unmeasured))
        if "inlinks" in manifest.unmeasured and (has_counts or plan.dataset.name in ("links", "external")):
            names = ["links"]
        return f"Not measured, since the imported files have no {either(names)}." if names else None

    def derive(self, table: str, step: "Step" = lambda *_: None) -> None:
        """Compute a table that the lens describes. A query does so too, but shows no progress."""
        cancellation = current_cancellation()

        def checked_step(stage: str, done: float) -> None:
            cancellation.check()
            step(stage, done)

        if table in _BUILDERS and table not in self._derived:
            with self._deriving:
                if table not in self._derived:
                    # The scripts of the analyses name their tables in their own way.
                    self._open(self._unopened)
                    _BUILDERS[table](self, checked_step)
                    self._derived.add(table)

    def prepare(self, dataset: str, text: str) -> tuple[ast.Query, Plan]:
        """Read and check OQL, or Oncrawl's JSON."""
        return read_and_check(text, self.catalogue, dataset)

    def plan(self, dataset: str, query: ast.Query) -> Plan:
        """For a query that the explorer built."""
        return check(query, self._own_catalogue, dataset)

    def fields(self, dataset: str) -> Mapping[str, Field]:
        return self._own_catalogue.dataset(dataset).fields

    def rows(self, plan: Plan, offset: int = 0, count: int | None = None, total: int | None = None) -> list[Row]:
        return self.fetch(self._select(plan, Window(offset, count, total)))

    def count(self, plan: Plan) -> int:
        return int(self.fetch(count_rows(plan))[0][0])

    def counts(self, dataset: str, predicate: Predicate | None, by: Sequence[Field]) -> list[Row]:
        """Each combination of the fields' values, followed by its number of rows."""
        return self.fetch(count_by(self._own_catalogue.dataset(dataset), predicate, by))

    def sql(self, plan: Plan, only_count: bool = False, is_relative: bool = False) -> str:
        """A statement that gives the same rows in any DuckDB on this machine, or one started in the crawl's folder."""
        if plan.dataset.name in _BUILDERS:
            raise CrawlError(f"{plan.dataset.name} is computed by linkatlas, so no SQL gives it. Export it as Parquet.")
        sql, tables = standalone(plan, only_count), {}
        if "segments" in _tables_in(sql):
            tables["segments"] = self.lens.segments.statement(self.crawl.manifest, is_standalone=True).sql
        used = _tables_in(" ".join((sql, *tables.values())))
        stored = {table: rows_of(self.crawl.tables, table, is_relative) for table in STORED_TABLES if table in used}
        tables = stored | tables
        return (
            "WITH "
            + ",\n".join(f'"{name}" AS NOT MATERIALIZED ({rows})' for name, rows in tables.items())
            + f"\n{sql};"
        )

    def batches(self, plan: Plan) -> "Iterator[pa.RecordBatch]":
        return (batch.rename_columns(plan.names) for batch in self.pieces(plan, arrow_batches))

    def pieces(self, plan: Plan, read: Reader[T]) -> Iterator[T]:
        """All rows, a piece at a time."""
        with ExitStack() as stack:
            for source in self._sources.values():
                stack.enter_context(CrawlFolder(source.path).keeping(source.tables))
            for number, statement in enumerate(self._slices(plan)):
                yield from self.stream(statement, read, may_retry=number == 0)

    def stream(self, statement: Statement, read: Reader[T], may_retry: bool = True) -> Iterator[T]:
        self._provide_for(statement.sql)
        with self.cursor(may_retry) as cursor:
            pieces = _interruptible(cursor, read, cursor, statement)
            while (piece := _interruptible(cursor, lambda: next(pieces, None))) is not None:
                yield piece

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        self._provide_for(sql)
        with self.cursor() as cursor:
            return _interruptible(cursor, lambda: cursor.execute(sql, parameters or None).fetchall())

    def _select(self, plan: Plan, window: Window) -> Statement:
        if leading := leading_values(plan, window):
            plan, window = narrowed(plan, window, self.fetch(leading))
        return select_rows(plan, window)

    def _open(self, tables: Iterable[str]) -> None:
        """Only when they are needed, since a large file's footer takes longer to read than many a query."""
        with self._opening:
            for table in self._unopened.keys() & tables:
                source, name = self._unopened[table]
                with self.cursor() as cursor:
                    cursor.execute(f'CREATE VIEW "{table}" AS {rows_of(source.tables, name)}')
                del self._unopened[table]

    def _provide_for(self, sql: str) -> None:
        tables = _tables_in(sql)
        self._open(tables)
        for table in tables:
            self.derive(table)

    def _slices(self, plan: Plan) -> list[Statement]:
        """Link rows in the crawl's order come a range of ids at a time, so that nothing large is sorted."""
        total = self.crawl.summary.rows.get(plan.dataset.name, 0)
        is_plain = not (plan.order or plan.grouping or plan.limit is not None)
        if not (is_plain and plan.dataset.name in ("links", "resources") and total > _SLICE_ROWS):
            return [self._select(plan, Window())]
        if (count := self.count(plan)) <= _FEW_ROWS:
            return [self._select(plan, Window(0, count))]
        step = _SLICE_ROWS * total // count
        return [select_rows(plan, ids=range(first, first + step)) for first in range(0, total, step)]

    def fetch(self, statement: Statement) -> list[Row]:
        key = sha256(repr(statement).encode()).digest()
        with self._lock:
            if (rows := self._kept.get(key)) is not None:
                return rows
        rows = self.execute(*statement)
        if len(rows) < _KEPT_ROWS // 4:
            with self._lock:
                self._kept[key] = rows
        return rows

    @contextmanager
    def cursor(self, may_retry: bool = True) -> Iterator[duckdb.DuckDBPyConnection]:
        """The one place where DuckDB's errors are put into our words. Through Arrow they come as OSError."""
        try:
            with self._database.cursor() as cursor, current_cancellation().watching(cursor.interrupt):
                yield cursor
        except (duckdb.Error, OSError) as error:
            if str(error).upper().startswith("INTERRUPT"):
                raise QueryCancelledError from None
            if str(error).startswith("Out of Memory"):
                raise OqlError("The query ran out of memory. Narrow it, or set LINKATLAS_MEMORY, say to 4GB.") from None
            if any(CrawlFolder(source.path).latest_tables() != source.tables for source in self._sources.values()):
                kind = TablesReplacedError if may_retry else CrawlError
                raise kind("The crawl changed while it was being read. Try again.") from None
            if "No space left on device" in str(error):
                raise CrawlError("The query needs room on the disk, which is full. Make room, or narrow it.") from None
            source = next((each for each in self._sources.values() if str(each.tables) in str(error)), self.crawl)
            cure = (
                "delete that folder: it is rebuilt from the crawl's journal"
                if can_be_rebuilt(source.path)
                else "restore it from a copy. Keep the folder, since it can't be rebuilt here"
            )
            raise CrawlError(f"Can't read {source.tables} ({first_line(error)}). If it is damaged, {cure}.") from None


def _build_segments(session: Session, _step: "Step") -> None:
    sql, parameters = session.lens.segments.statement(session.crawl.manifest)
    session.execute(f"CREATE OR REPLACE TABLE segments AS {sql}", parameters)


_BUILDERS: dict[str, Callable[[Session, "Step"], None]] = {
    "segments": _build_segments,
    "what_if": build_what_if,
    "page_changes": build_page_changes,
    "link_changes": build_link_changes,
}


def _tables_in(sql: str) -> set[str]:
    """Those that OQL named, since it quotes them."""
    return set(re.findall(r'(?:FROM|JOIN) "(\w+)"', sql))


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
