"""Writes rows in each export format, a piece at a time."""

import itertools
import os
import stat
from collections.abc import Callable, Sequence
from typing import BinaryIO

from explorer.engine.export.text import csv_pieces, jsonl_pieces
from explorer.engine.files import Format
from explorer.engine.pieces import Source, arrow_batches


def write(
    output_format: Format,
    names: Sequence[str],
    rows: Source,
    out: BinaryIO,
    tell: Callable[[str], None] = lambda _: None,
    is_file: bool = False,
) -> None:
    """Nothing is written before the query has given its first rows. `is_file` says that a pipe ends in a file."""
    match output_format:
        case Format.CSV:
            out.writelines(csv_pieces(names, rows, is_file or _is_new_file(out)))
        case Format.JSONL:
            out.writelines(jsonl_pieces(names, rows))
        case Format.PARQUET:
            _write_parquet(names, rows, out)
        case Format.XLSX:
            from explorer.engine.export.workbook import write_xlsx

            write_xlsx(names, rows(arrow_batches), out, tell)
        case Format.TABLE:
            raise ValueError("A table is shown, not exported.")


def _write_parquet(names: Sequence[str], rows: Source, out: BinaryIO) -> None:
    import pyarrow.parquet as pq

    batches = (batch.rename_columns(list(names)) for batch in rows(arrow_batches))
    first = next(batches)
    with pq.ParquetWriter(out, first.schema, compression="zstd") as writer:
        for batch in filter(len, itertools.chain([first], batches)):
            writer.write_batch(batch)


def _is_new_file(out: BinaryIO) -> bool:
    status = os.fstat(out.fileno())
    return stat.S_ISREG(status.st_mode) and status.st_size == 0
