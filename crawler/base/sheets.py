"""Opens the files that hold tables and lists: text, gzipped text, a zip of CSV files, xlsx and Parquet."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from crawler.base.delimited import NumberedRows
from crawler.base.errors import CrawlError, is_ctrl_c

_MAX_WORKBOOK_BYTES = 4_000_000_000
_PARQUET_BATCH_ROWS = 1000
_DAMAGE = (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


class File(NamedTuple):
    path: Path
    name: str
    """This is what the user calls it."""


class TextSheet(NamedTuple):
    """Its separator is left to whoever reads it, since that depends on what the rows should hold."""

    name: str
    open: Callable[[], IO[bytes] | gzip.GzipFile]
    packing: Literal["none", "gzip", "zip"]


class CellSheet(NamedTuple):
    """This is a sheet of a workbook, or a Parquet file with its column names as the first row."""

    name: str
    rows: Callable[[], NumberedRows]
    is_parquet: bool = False


Sheet = TextSheet | CellSheet


def open_sheets(file: File) -> list[Sheet]:
    """The file's content decides its kind, since an upload has no extension and people rename files."""
    with explaining_damage(file.name):
        with file.path.open("rb") as content:
            start = content.read(4)
        if start == b"PAR1":
            return [CellSheet(file.name, partial(_parquet_rows, file), is_parquet=True)]
        if start == b"PK\3\4":
            return _in_zip(file)
    if start == b"\xd0\xcf\x11\xe0":
        raise CrawlError(f"{file.name} is an old Excel file, or has a password. Save it as xlsx or CSV.")
    if start.startswith(b"\x1f\x8b"):
        return [TextSheet(file.name, partial(gzip.GzipFile, file.path), "gzip")]
    return [TextSheet(file.name, lambda: file.path.open("rb"), "none")]


def not_a_table(name: str) -> CrawlError:
    return CrawlError(f"{name} is not CSV, xlsx or Parquet, and not a text file. Save it as one of those.")


@contextmanager
def explaining_damage(name: str, *more: type[Exception]) -> Iterator[None]:
    """`more` has the errors of the library that reads the file."""
    damage: tuple[type[Exception], ...] = (*_DAMAGE, *more)
    try:
        yield
    except damage as error:
        if is_ctrl_c(error):
            raise
        cause = str(error).partition("\n")[0][:200]
        raise CrawlError(f"{name} is damaged or cut short ({cause}). Export it again.") from None
    except OSError as error:
        raise CrawlError(f"Can't read {name}: {error.strerror}.") from None


def _parquet_rows(file: File) -> NumberedRows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with explaining_damage(file.name, pa.ArrowException, OSError, UnicodeError), pq.ParquetFile(file.path) as table:
        yield 1, table.schema_arrow.names
        batches = (
            [column.to_pylist() for column in batch.columns] for batch in table.iter_batches(_PARQUET_BATCH_ROWS)
        )
        rows = (row for columns in batches for row in zip(*columns, strict=True))
        yield from ((line, list(map(_cell_text, row))) for line, row in enumerate(rows, 2))


def _in_zip(file: File) -> list[Sheet]:
    with zipfile.ZipFile(file.path) as archive:
        members = [member for member in archive.infolist() if not member.filename.startswith("__MACOSX")]
    if any(member.filename == "xl/workbook.xml" for member in members):
        if sum(member.file_size for member in members) > _MAX_WORKBOOK_BYTES:
            raise CrawlError(f"{file.name} unpacks to over 4 GB. Export it as CSV.")
        return _in_workbook(file)
    tables = [member for member in members if re.search(r"\.(csv|tsv)$", member.filename, re.IGNORECASE)]
    if not tables:
        raise CrawlError(f"{file.name} is neither xlsx nor a zip of CSV files. Save it as xlsx or CSV.")
    return [
        TextSheet(f"{file.name}, {member.filename}", partial(_open_member, file.path, member), "zip")
        for member in tables
    ]


def _open_member(path: Path, member: zipfile.ZipInfo) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        # The file stays open for as long as its member is.
        return archive.open(member)


def _in_workbook(file: File) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    def rows(sheet: str) -> NumberedRows:
        with explaining_damage(file.name, CalamineError), file.path.open("rb") as content:
            cells = CalamineWorkbook.from_filelike(content).get_sheet_by_name(sheet, load_merged_cells=False)
            numbered = enumerate(cells.iter_rows() if cells.height else (), 1)
            yield from ((line, list(map(_cell_text, row))) for line, row in numbered)

    with explaining_damage(file.name, CalamineError), file.path.open("rb") as content:
        sheets = CalamineWorkbook.from_filelike(content).sheet_names
    return [
        CellSheet(f"{file.name}, sheet {sheet}" if len(sheets) > 1 else file.name, partial(rows, sheet))
        for sheet in sheets
    ]


def _cell_text(value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    # With three decimals it would read like a typed 1.234, which may be in the thousands.
    return str(int(value)) if value.is_integer() else re.sub(r"(\.\d{3})$", r"\g<1>0", str(value))
