"""What the commands print and ask."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import click
from rich.cells import cell_len, set_cell_size

from crawler.base.errors import CrawlError
from explorer.engine.display import show
from explorer.engine.files import Format, destination
from explorer.services.terminal import inert, say

_NARROWEST_COLUMN = 12


def show_log() -> None:
    import logging

    from crawler.base.logs import log

    class Saying(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(self.format(record))

    handler = Saying()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)


def print_path(path: Path) -> None:
    """Print the path as the file system spells it, which the terminal's encoding may not be able to."""
    with destination(None) as out:
        out.write(os.fsencode(path) + b"\n")


def confirm(question: str, is_confirmed: bool) -> None:
    if not (is_confirmed or sys.stdin.isatty()):
        raise CrawlError(f"{question} Add --yes to confirm.")
    if not is_confirmed:
        click.confirm(inert(question), abort=True, err=True)


def write_rows(names: Sequence[str], rows: Sequence[Sequence[Any]], output_format: Format | None) -> None:
    """Print a few rows that came from no query."""
    with destination(None) as out:
        if output_format in (None, Format.TABLE):
            write_table(names, [list(map(show, row)) for row in rows], out)
            return
        import duckdb
        import pyarrow as pa

        from explorer.engine.export.writing import write
        from oql.statements import Statement

        with duckdb.connect() as database:
            database.register("given", pa.table({name: [row[n] for row in rows] for n, name in enumerate(names)}))
            write(
                fit_for(out, output_format), names, lambda read: read(database, Statement("FROM given", [])), out, say
            )


def fit_for(out: BinaryIO, output_format: Format) -> Format:
    if output_format in (Format.PARQUET, Format.XLSX) and out.isatty():
        raise CrawlError(f"A terminal can't show {output_format}. Write it to a file.")
    return output_format


def write_table(names: Sequence[str], rows: Sequence[Sequence[str]], out: BinaryIO) -> None:
    """Write aligned columns. On a terminal the widest are cut to fit; in a file or a pipe nothing is."""
    cells = [list(names), *([inert(cell.replace("\n", " ")) for cell in row] for row in rows)]
    widths = [max(cell_len(row[column]) for row in cells) for column in range(len(names))]
    if out.isatty():
        room = shutil.get_terminal_size().columns - 2 * (len(widths) - 1)
        widths = [min(width, room) for width in widths]
        while sum(widths) > room and max(widths) > _NARROWEST_COLUMN:
            widths[widths.index(max(widths))] -= 1
    else:
        # One very long cell must not pad every other row.
        widths = [min(width, 120) for width in widths]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        line = "  ".join(_fit(cell, width, out.isatty()) for cell, width in zip(row, widths, strict=True))
        out.write(line.rstrip().encode() + b"\n")


def _fit(cell: str, width: int, cut: bool) -> str:
    if cell_len(cell) <= width:
        return set_cell_size(cell, width)
    if not cut:
        return cell
    # The end of a URL tells more than its start.
    return "…" + cell[1 - width :] if cell.startswith(("http://", "https://")) else set_cell_size(cell, width - 1) + "…"
