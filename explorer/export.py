"""Writes rows as CSV or JSON Lines, a batch at a time."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

# A spreadsheet runs a cell that starts with one of these. An apostrophe in front keeps it text.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_LIST_SEPARATOR = " | "


def write_csv(names: Sequence[str], batches: Iterable[pa.RecordBatch], out: BinaryIO, for_excel: bool) -> None:
    # Excel reads accents rightly only after a byte order mark, which would trip up a pipeline.
    header = ("\ufeff" if for_excel else "").encode() + ",".join(names).encode() + b"\n"
    options = pyarrow.csv.WriteOptions(include_header=False)
    for batch in batches:
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.table([_cells(column) for column in batch.columns], names=list(names)), text, options)
        # The header waits for the first rows, so that a query that fails writes nothing.
        out.write(header + text.getvalue().to_pybytes())
        header = b""
    out.write(header)


def write_jsonl(names: Sequence[str], batches: Iterable[pa.RecordBatch], out: BinaryIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=_iso_time).encode
    for batch in batches:
        rows = zip(*(column.to_pylist() for column in batch.columns), strict=True)
        lines = "".join([encode(dict(zip(names, row, strict=True))) + "\n" for row in rows])
        # JSON allows these in a string, but many readers split lines at them.
        for separator in "\x85\u2028\u2029":
            lines = lines.replace(separator, f"\\u{ord(separator):04x}")
        out.write(lines.encode())


def _cells(column: Any) -> Any:
    if pa.types.is_list(column.type):
        column = pc.binary_join(column, pa.scalar(_LIST_SEPARATOR))
    if pa.types.is_string(column.type):
        return pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)
    return column


def _iso_time(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds") + "Z"
