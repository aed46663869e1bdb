"""Runs OQL on a crawl. The explorer, the command line and exports all come through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb

from crawler.errors import CrawlError
from crawler.reader import StoredCrawl, open_crawl
from crawler.store.database import confine, connect, create_view
from crawler.store.folder import CrawlFolder
from explorer.catalogue import TABLES, datasets
from oql import ast
from oql.catalogue import Catalogue, Field
from oql.check import check
from oql.errors import OqlError
from oql.plan import Plan
from oql.sql import Statement, count_rows, select_rows

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
Row = tuple[Any, ...]
_BATCH_ROWS = 50_000
_ATTEMPTS = 5


class TablesReplacedError(CrawlError):
    """The crawl got newer tables while these were being read."""


class Session:
    """One set of a crawl's tables, open for queries from any thread."""

    def __init__(self, crawl: StoredCrawl) -> None:
        self.crawl = crawl
        self.catalogue = Catalogue(datasets(crawl.manifest), self._regex_problem)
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
        # The tables never change, so counts can be kept.
        self.counts = lru_cache(maxsize=64)(self._counts)

    def plan(self, dataset: str, query: ast.Query) -> Plan:
        return check(query, self.catalogue, dataset)

    def rows(self, plan: Plan, offset: int = 0, count: int | None = None) -> list[Row]:
        return self._fetch(select_rows(plan, offset, count))

    def count(self, plan: Plan) -> int:
        total = int(self._fetch(count_rows(plan))[0][0])
        return total if plan.limit is None else min(total, plan.limit)

    def batches(self, plan: Plan) -> "Iterator[pa.RecordBatch]":
        """All rows, a piece at a time."""
        with self._cursor() as cursor:
            sql, parameters = select_rows(plan)
            yield from cursor.sql(sql, params=parameters).to_arrow_reader(_BATCH_ROWS)

    def _counts(self, dataset: str, condition: ast.Condition | None, by: Sequence[Field]) -> list[Row]:
        return self._fetch(count_rows(self.plan(dataset, ast.Query(condition)), by))

    def _fetch(self, statement: Statement) -> list[Row]:
        with self._cursor() as cursor:
            return cursor.execute(*statement).fetchall()

    def _regex_problem(self, pattern: str) -> str | None:
        with self._cursor() as cursor:
            try:
                cursor.execute("SELECT regexp_matches('', ?)", [pattern])
            except duckdb.InvalidInputException as error:
                return _first_line(error)
        return None

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """The one place where DuckDB's errors are put into our words."""
        try:
            with self._database.cursor() as cursor:
                yield cursor
        except duckdb.OutOfMemoryException:
            raise OqlError("The query ran out of memory. Narrow it, or set LINKATLAS_MEMORY, say to 4GB.") from None
        except duckdb.Error as error:
            if CrawlFolder(self.crawl.path).latest_tables() != self.crawl.tables:
                raise TablesReplacedError("The crawl changed while it was being read. Try again.") from None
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


def _first_line(error: duckdb.Error) -> str:
    return str(error).splitlines()[0].partition("Error: ")[2][:200]
