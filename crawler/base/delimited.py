"""This module finds the separator of CSV text, and reads its rows.

`csv.Sniffer` and DuckDB's sniffer go by how regular the rows are. Title rows, rows of totals and commas in URLs
mislead them, so the caller says what a good reading looks like.
"""

import csv
import io
from collections.abc import Callable, Iterable, Iterator

NumberedRows = Iterator[tuple[int, list[str]]]
"""Each row comes with the number of its last line."""


def numbered_rows(lines: Iterable[str], delimiter: str, is_strict: bool = False) -> NumberedRows:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=is_strict)
    return ((reader.line_num, row) for row in reader)


def rows_of_text(text: str, delimiter: str) -> NumberedRows:
    return numbered_rows(io.StringIO(text.removeprefix("\ufeff"), newline=""), delimiter)


def sniff_delimiter(text: str, delimiters: str, score: Callable[[NumberedRows, str], tuple[int, int]]) -> str:
    """The delimiter whose rows score highest wins, and of equals the first."""
    return max(delimiters, key=lambda delimiter: score(rows_of_text(text, delimiter), delimiter))
