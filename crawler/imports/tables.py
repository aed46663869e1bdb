"""Opens the tables in a file: CSV, gzipped CSV, xlsx, Parquet, or a zip of CSV files."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple
from uuid import uuid4

import duckdb

from crawler.base.delimited import NumberedRows, numbered_rows, rows_of_text, sniff_delimiter
from crawler.base.errors import CrawlError, is_ctrl_c
from crawler.base.user_files import encoding_of
from crawler.model.urls import URL_OR_PATH
from crawler.store.database import explaining_shortages, pattern_of, quoted, reading
from oql.text import identifier

Record = list[str]
Opener = Callable[[], IO[bytes] | gzip.GzipFile]
IsHeader = Callable[[Sequence[str]], bool]
MAX_COLUMNS = 1000
_MAX_ROW_BYTES = 2_000_000
_MAX_WORKBOOK_BYTES = 4_000_000_000
_HEAD_BYTES = 4_000_000
_HEAD_ROWS = 50
# With small row groups and CSV buffers, few rows wait in memory for their turn.
_STAGING = "COMPRESSION lz4, WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE 16384"
_DELIMITERS = ",;\t|"
csv.field_size_limit(_MAX_ROW_BYTES)


class File(NamedTuple):
    path: Path
    name: str
    """What the user calls it."""


@dataclass(frozen=True)
class Table:
    name: str
    file: File
    header: Record
    example: Record
    """The first row that has a URL."""
    records: Callable[[], Iterable[tuple[int, Record]]] | None
    """The rows below the header with their line numbers, for whatever DuckDB can't read as it is."""
    source: str | None
    """SQL for its columns c0, c1 and so on, if DuckDB may be able to."""
    decimal: str | None = None
    """The decimal mark is known only for Parquet."""

    def stage(self, database: duckdb.DuckDBPyConnection, columns: dict[str, int], scratch: Path) -> Path:
        """Copies these columns as text to a Parquet file, in the order of the rows."""
        path = scratch / f"{uuid4().hex}.parquet"
        select = ", ".join(f"c{number}::VARCHAR AS {identifier(role)}" for role, number in columns.items())

        def copy(source: str) -> Path:
            database.execute(f"COPY (SELECT {select} FROM {source}) TO {quoted(path)} ({_STAGING})")
            return path

        if self.source and self.records is None:
            with _explained(self.name), explaining_shortages():
                return copy(self.source)
        if self.source:
            with suppress(duckdb.InvalidInputException, duckdb.ConversionException):
                return copy(self.source)
        tidy = path.with_suffix(".csv")
        self._write_tidy(tidy)
        copy(_read_csv(tidy, len(self.header), ",", 0, False))
        tidy.unlink()
        return path

    def _write_tidy(self, path: Path) -> None:
        assert self.records is not None
        width = len(self.header)
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for line, row in self.records():
                # One with no URL, such as a row of totals, is left out later anyway.
                if len(row) > width and any(map(str.strip, row[width:])) and _example([row]):
                    raise CrawlError(
                        f"{self.name}, line {line} has {len(row)} cells, and the header {width}. "
                        "Put a cell that has the separator in it in quotes."
                    )
                if row:
                    writer.writerow(row[:width] + [""] * (width - len(row)))


def open_tables(file: File, is_header: IsHeader, database: duckdb.DuckDBPyConnection) -> list[Table]:
    """Only tables with a header are opened. That is the first row that `is_header` knows, else the one above the first URL."""
    with _explained(file.name):
        with file.path.open("rb") as content:
            start = content.read(4)
        if start == b"PAR1":
            found = [_parquet(file, database)]
        elif start == b"PK\3\4":
            found = list(_in_zip(file, is_header))
        elif start == b"\xd0\xcf\x11\xe0":
            raise CrawlError(f"{file.name} is an old Excel file, or has a password. Save it as xlsx or CSV.")
        else:
            is_gzip = start.startswith(b"\x1f\x8b")
            opener: Opener = partial(gzip.GzipFile, file.path) if is_gzip else lambda: file.path.open("rb")
            found = [_text(file, file.name, opener, is_header, is_gzip)]
    tables = [table for table in found if table]
    # Search Console lists its filters in a table that reads like a header.
    tables = [table for table in tables if table.example] or tables
    if not tables:
        raise CrawlError(f"{file.name} has no table of URLs with a header, in its first {_HEAD_ROWS} rows.")
    if wide := [table for table in tables if len(table.header) > MAX_COLUMNS]:
        raise CrawlError(f"{wide[0].name} has over {MAX_COLUMNS:,} columns.")
    return tables


@contextmanager
def _explained(name: str) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (
        gzip.BadGzipFile,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        CalamineError,
        duckdb.Error,
        RuntimeError,
    ) as error:
        if is_ctrl_c(error):
            raise
        raise CrawlError(
            f"{name} is damaged or cut short ({str(error).splitlines()[0][:200]}). Export it again."
        ) from None
    except OSError as error:
        raise CrawlError(f"Can't read {name}: {error.strerror}.") from None


def _parquet(file: File, database: duckdb.DuckDBPyConnection) -> Table | None:
    rows = database.sql(reading([file.path]))
    source = f"({reading([file.path])}) AS _file({', '.join(f'c{number}' for number in range(len(rows.columns)))})"
    head = database.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {source} LIMIT {_HEAD_ROWS}").fetchall()
    return Table(
        file.name, file, rows.columns, _example([cell or "" for cell in row] for row in head), None, source, "."
    )


def _in_zip(file: File, is_header: IsHeader) -> Iterator[Table | None]:
    with zipfile.ZipFile(file.path) as archive:
        members = [member for member in archive.infolist() if not member.filename.startswith("__MACOSX")]
    if any(member.filename == "xl/workbook.xml" for member in members):
        if sum(member.file_size for member in members) > _MAX_WORKBOOK_BYTES:
            raise CrawlError(f"{file.name} unpacks to over 4 GB. Export it as CSV.")
        yield from _sheets(file, is_header)
    for member in members:
        if re.search(r"\.(csv|tsv)$", member.filename, re.IGNORECASE):
            opener = partial(_open_member, file.path, member)
            yield _text(file, f"{file.name}, {member.filename}", opener, is_header, None)


def _open_member(path: Path, member: zipfile.ZipInfo) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        # The file stays open for as long as its member is.
        return archive.open(member)


def _sheets(file: File, is_header: IsHeader) -> Iterator[Table | None]:
    from python_calamine import CalamineWorkbook

    def records(sheet: str, skipped: int) -> Iterator[tuple[int, Record]]:
        with _explained(file.name), file.path.open("rb") as content:
            cells = CalamineWorkbook.from_filelike(content).get_sheet_by_name(sheet, load_merged_cells=False)
            rows = islice(enumerate(cells.iter_rows() if cells.height else (), 1), skipped, None)
            yield from ((line, list(map(_cell_text, row))) for line, row in rows)

    with file.path.open("rb") as content:
        sheets = CalamineWorkbook.from_filelike(content).sheet_names
    for sheet in sheets:
        if head := _find_header(records(sheet, 0), is_header):
            name = f"{file.name}, sheet {sheet}" if len(sheets) > 1 else file.name
            yield Table(name, file, head.header, head.example, partial(records, sheet, head.line), None)


def _cell_text(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    # With three decimals it would read like a typed 1.234, which may be in the thousands.
    return str(int(value)) if value.is_integer() else re.sub(r"(\.\d{3})$", r"\g<1>0", str(value))


class _Head(NamedTuple):
    is_known: bool
    header: Record
    line: int
    example: Record


def _text(file: File, name: str, opener: Opener, is_header: IsHeader, is_gzip: bool | None) -> Table | None:
    """`is_gzip` is None inside a zip, which DuckDB does not read."""
    with opener() as content:
        sample = content.read(_HEAD_BYTES) + content.readline(_MAX_ROW_BYTES)
        # A character of UTF-16 has two bytes.
        encoding = encoding_of(sample + content.read(len(sample) % 2) if b"\0" in sample else sample)
    text = sample.decode(encoding, errors="replace")

    def explained(rows: NumberedRows) -> NumberedRows:
        line = 0
        try:
            for line, row in rows:
                yield line, row
        except csv.Error as error:
            raise CrawlError(f"{name}, line {line + 1}: a quote is not closed or not doubled ({error}).") from None
        except UnicodeDecodeError:
            raise CrawlError(
                f"{name}, after line {line}: the text is not {encoding}. Save the file as UTF-8."
            ) from None

    def records(delimiter: str, skipped: int) -> Iterator[tuple[int, Record]]:
        with _explained(name), io.TextIOWrapper(opener(), encoding, newline="") as lines:
            blanked = ("\n" if number < skipped else line for number, line in enumerate(lines))
            yield from explained(numbered_rows(blanked, delimiter, is_strict=True))

    def score(rows: NumberedRows) -> tuple[bool, int]:
        """The best separator is the one that makes the most of the header."""
        head = _find_header(explained(rows), is_header)
        return (head.is_known, len(head.header)) if head else (False, 0)

    delimiter = sniff_delimiter(text, _DELIMITERS, score)
    if (head := _find_header(rows_of_text(text, delimiter), is_header)) is None:
        if "\0" in text:
            raise CrawlError(f"{name} is not CSV, xlsx or Parquet.")
        return None
    is_direct = is_gzip is not None and encoding in ("utf-8", "ascii")
    source = _read_csv(file.path, len(head.header), delimiter, head.line, bool(is_gzip)) if is_direct else None
    return Table(name, file, head.header, head.example, partial(records, delimiter, head.line), source)


def _find_header(records: Iterable[tuple[int, Record]], is_header: IsHeader) -> _Head | None:
    rows = [
        (line, [cell.strip() for cell in row]) for line, row in islice(records, _HEAD_ROWS) if any(map(str.strip, row))
    ]
    known = [number for number, (_, row) in enumerate(rows) if not _example([row]) and is_header(row)]
    first_url = next(
        (
            number
            for number in range(1, len(rows))
            if _example([rows[number][1]]) and not _example([rows[number - 1][1]])
        ),
        0,
    )
    # A row of totals can stand between the header and the first URL.
    above_url = [number for number in reversed(range(first_url)) if not _is_figures(rows[number][1])]
    # A title of one word can read like a header.
    best = (
        max(known, key=lambda number: sum(map(bool, rows[number][1])), default=None)
        if known
        else next(iter(above_url), None)
    )
    if best is None:
        return None
    return _Head(bool(known), rows[best][1], rows[best][0], _example(row for _, row in rows[best + 1 :]))


def _is_figures(row: Record) -> bool:
    figures = sum(bool(re.fullmatch(r"[-+$€£]?\d[\d\s.,:%€]*", cell)) for cell in row)
    return figures > 0 and (not row[0] or figures >= sum(map(bool, row)) - 1)


def _example(rows: Iterable[Record]) -> Record:
    return next((row for row in rows if any(map(URL_OR_PATH.match, row))), [])


def _read_csv(path: Path, width: int, delimiter: str, skipped: int, is_gzip: bool) -> str:
    """The SQL reads strictly, so that a short or odd row is an error, and the file is then read in Python."""
    columns = ", ".join(f"c{number}: 'VARCHAR'" for number in range(width))
    return (
        f"read_csv({pattern_of(path)}, auto_detect = false, header = false, skip = {skipped}, delim = {quoted(delimiter)}, "
        f"quote = '\"', escape = '\"', columns = {{{columns}}}, compression = '{'gzip' if is_gzip else 'none'}', "
        f"max_line_size = {_MAX_ROW_BYTES}, buffer_size = {2 * _MAX_ROW_BYTES}, hive_partitioning = false)"
    )
