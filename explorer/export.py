"""Writes rows in each export format, a batch at a time."""

import csv
import io
import itertools
import json
import os
import stat
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, BinaryIO

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from crawler.store.ahead import several_at_once
from explorer.files import Format

Batches = Iterator[pa.RecordBatch]

# A spreadsheet runs a cell that starts with one of these. An apostrophe in front keeps it text.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_LIST_SEPARATOR = " | "
_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767


def write(
    output_format: Format,
    batches: Batches,
    out: BinaryIO,
    tell: Callable[[str], None] = lambda _: None,
    is_file: bool = False,
) -> None:
    """There must be at least one batch, even an empty one. `is_file` says that a pipe ends in a file."""
    # Nothing is written before the query has given its first rows.
    first = next(batches)
    batches = itertools.chain([first], batches)
    match output_format:
        case Format.CSV:
            _write_csv(first.schema.names, batches, out, is_file or _is_new_file(out))
        case Format.JSONL:
            _write_jsonl(first.schema.names, batches, out)
        case Format.PARQUET:
            with pq.ParquetWriter(out, first.schema, compression="zstd") as writer:
                for batch in batches:
                    writer.write_batch(batch)
        case Format.XLSX:
            _write_xlsx(first.schema.names, batches, out, tell)
        case Format.TABLE:
            raise ValueError("A table is shown, not exported.")


def _write_csv(names: list[str], batches: Batches, out: BinaryIO, is_file: bool) -> None:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(names)
    # Excel reads accents rightly only after a byte order mark, which would trip up a pipeline.
    out.write(header.getvalue().encode("utf-8-sig" if is_file else "utf-8"))
    for text in several_at_once(_csv_lines, batches):
        out.write(text)


def _csv_lines(batch: pa.RecordBatch) -> memoryview:
    columns = [_as_text_cells(_flat(column)) for column in batch.columns]
    # Alone in its row, a missing value would be a blank line, which readers skip.
    if len(columns) == 1 and columns[0].null_count:
        columns = [columns[0].cast(pa.string()).fill_null("")]
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns, batch.schema.names), text, pyarrow.csv.WriteOptions(include_header=False))
    return memoryview(text.getvalue())


def _write_jsonl(names: list[str], batches: Batches, out: BinaryIO) -> None:
    keys = [("," if number else "{") + json.dumps(name, ensure_ascii=False) + ":" for number, name in enumerate(names)]
    pairs = ", ".join(f"${number + 1}, coalesce(to_json(c{number})::TEXT, 'null')" for number in range(len(names)))

    def lines_of(batch: pa.RecordBatch) -> bytes:
        columns = {f"c{number}": _iso_times(column) for number, column in enumerate(batch.columns)}
        with database.cursor() as cursor:
            cursor.register("batch", pa.table(columns))
            lines = cursor.execute(f"SELECT concat({pairs}, '}}\n') FROM batch", keys).fetchall()
        text = "".join([line for (line,) in lines])
        # JSON allows these in a string, but many readers split lines at them.
        for separator in "\x85\u2028\u2029":
            text = text.replace(separator, f"\\u{ord(separator):04x}")
        return text.encode()

    with duckdb.connect() as database:
        for text in several_at_once(lines_of, batches):
            out.write(text)


def _write_xlsx(names: list[str], batches: Batches, out: BinaryIO, tell: Callable[[str], None]) -> None:
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "use_zip64": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    book = Workbook(out, options)
    bold = book.add_format({"bold": True})

    def add_sheet() -> Any:
        number = len(book.worksheets()) + 1
        sheet = book.add_worksheet("Rows" if number == 1 else f"Rows {number}")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(names) - 1, 24)
        for column, name in enumerate(names):
            sheet.write_string(0, column, name, bold)
        return sheet

    sheet, number, long_cells = add_sheet(), 0, 0
    for batch in batches:
        for row in zip(*(_flat(column).to_pylist() for column in batch.columns), strict=True):
            number += 1
            if number == _SHEET_ROWS:
                sheet, number = add_sheet(), 1
            # Each value is written as its own type, so no text is ever taken for a formula or a link.
            for column, value in enumerate(row):
                if isinstance(value, str):
                    long_cells += len(value) > _CELL_CHARACTERS
                    _write_text(sheet, number, column, value[:_CELL_CHARACTERS])
                elif isinstance(value, bool):
                    sheet.write_boolean(number, column, value)
                elif isinstance(value, datetime):
                    sheet.write_datetime(number, column, value)
                elif value is not None:
                    sheet.write_number(number, column, value)
    if long_cells:
        note = (
            f"{long_cells:,} cells were cut to Excel's {_CELL_CHARACTERS:,} characters. Other formats keep them whole."
        )
        book.add_worksheet("Note").write_string(0, 0, note)
        tell(note)
    book.close()


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own XML. In pieces, it is escaped like any other.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


def _is_new_file(out: BinaryIO) -> bool:
    status = os.fstat(out.fileno())
    return stat.S_ISREG(status.st_mode) and status.st_size == 0


def _flat(column: Any) -> Any:
    return pc.binary_join(column, pa.scalar(_LIST_SEPARATOR)) if pa.types.is_list(column.type) else column


def _as_text_cells(column: Any) -> Any:
    if pa.types.is_string(column.type) and pc.any(pc.match_substring_regex(column, _FORMULA)).as_py():
        return pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)
    return column


def _iso_times(column: Any) -> Any:
    return pc.strftime(column, format="%Y-%m-%dT%H:%M:%SZ") if pa.types.is_timestamp(column.type) else column
