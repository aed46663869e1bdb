"""Splits the text of a list into rows, and tells its header and titles from lines that were meant as URLs."""

import csv
import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from crawler.base.delimited import NumberedRows, rows_of_text, sniff_delimiter
from crawler.base.errors import CrawlError
from crawler.base.headers import URL_ONLY, plain
from crawler.model.urls import URL_OR_PATH

_SAMPLE_ROWS = 100
_ANY_URL = re.compile(rf"(?:^|[\t,;|])[ \"]*(?:{URL_OR_PATH.pattern})", re.IGNORECASE | re.MULTILINE)
# People write these in the headers of their own lists, in several languages.
OLD_WORDS = frozenset(plain(
    "old legacy before previous original ancien ancienne anciennes alt alte oud oude vecchio vecchia antiguo antigua"
).split())  # fmt: skip
NEW_WORDS = frozenset(plain(
    "new expected after final nouveau nouvelle nouvelles neu neue nieuw nieuwe nuovo nuova nuevo nueva"
).split())  # fmt: skip
FROM_WORDS = OLD_WORDS | set(plain("from source origin origine current quelle von bron van origen desde").split())
TO_WORDS = NEW_WORDS | set(plain("to target destination cible ziel nach naar bestemming destino destinazione").split())
_URL_WORDS = {"url", "urls", "uri", "path", "link", "links", "loc", "location", "address", "slug"}
_HEADER_WORDS = FROM_WORDS | TO_WORDS | _URL_WORDS | {"page", "pages", "redirect", "redirects", "src", "dst", "dest"}


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def url_columns(self) -> list[int]:
        return [number for number, cell in enumerate(self.cells) if URL_OR_PATH.match(cell)]


class ListRows(NamedTuple):
    above: list[Row]
    """These come before the first URL. They are titles and a header, unless they are mistakes."""
    rows: list[Row]
    delimiter: str


def has_url(text: str) -> bool:
    return _ANY_URL.search(text) is not None


def split_list(text: str, source: str, delimiters: str, score: Callable[[ListRows], tuple[int, int]]) -> ListRows:
    """The delimiter is the one with which the first rows score highest. Blank lines and comments are left out."""
    try:
        delimiter = sniff_delimiter(text, delimiters, lambda rows, each: score(_split(rows, each, _SAMPLE_ROWS)))
        found = _split(rows_of_text(text, delimiter), delimiter)
    except csv.Error as error:
        raise CrawlError(f"{source} can't be read as CSV: {error}.") from None
    if not found.above and not found.rows:
        raise CrawlError(f"{source} is empty, and so holds no URL.")
    if not found.rows:
        last = [cell for cell in found.above[-1].cells if cell]
        if any(map(is_header, last)):
            raise CrawlError(f"{source} holds no URL: it has only a header, and no rows below it.")
        raise CrawlError(f"{source} holds no URL. Write each in full, like https://www.example.com/page.")
    return found


def least_width(found: ListRows) -> int:
    """The header and all rows with a URL have this many columns, so a comma in one URL makes no column."""
    rows = [row for row in found.rows if row.url_columns]
    return min(len(row.cells) for row in (*found.above[-1:], *rows)) if rows else 0


def is_header(cell: str) -> bool:
    """A word such as "new" makes a header of "New page", but not of the path in `new-page`, `blog/new` or `my_new_post`."""
    words = set(plain(cell).split())
    if not re.search(r"\s", cell):
        if re.search(r"\w[-/.?]\w", cell):
            return words <= _HEADER_WORDS and bool(words & _URL_WORDS)
        if "_" in cell:
            return words <= _HEADER_WORDS or bool(words & _URL_WORDS) or plain(cell) in URL_ONLY["url"]
    return bool(words & _HEADER_WORDS) or plain(cell) in URL_ONLY["url"]


def header_of(found: ListRows, columns: Sequence[int], source: str) -> Row | None:
    """Lines above the first URL are titles or a header. One that reads like a path is refused, so that it is not lost."""
    known = [row for row in found.above if any(is_header(row.cell(column)) for column in columns)]
    header = known[-1] if known else None
    # Nothing but URLs belongs below a header that names two columns.
    is_certain = header is not None and sum(is_header(header.cell(column)) for column in columns) > 1
    for row in found.above:
        is_below = header is None or row.line > header.line
        for cell in filter(None, map(row.cell, columns)):
            if _is_typed_pair(cell) or (is_below and (is_certain or _may_be_path(cell))):
                raise CrawlError(
                    f"{source}, line {row.line}: '{cell[:100]}' is not a URL, a path or a known header. "
                    "Write it in full or with a leading slash. If it is a title or a header, remove the line."
                )
    return header or (found.above[-1] if found.above else None)


def _is_typed_pair(cell: str) -> bool:
    """This is a line with its own separator, whose first path lacks its slash."""
    match re.split(r"[\s,;]+", cell):
        case [first, second] if _may_be_path(first):
            return bool(URL_OR_PATH.match(second)) or not any(map(is_header, (first, second)))
    return False


def _may_be_path(cell: str) -> bool:
    """A title or a header that we do not know has a space, or is one word that does not start in lower case."""
    is_one_piece = re.fullmatch(r"\S*[^\W\d_]\S*", cell) is not None
    return is_one_piece and (cell[0].islower() or re.search(r"[-/.?%]", cell) is not None)


def _split(all_rows: NumberedRows, delimiter: str, limit: int | None = None) -> ListRows:
    def is_comment(row: Row) -> bool:
        """A spreadsheet can have `#` as the header of a column of numbers."""
        return row.cells[0].startswith("#") and (row.cells[0] != "#" or delimiter == " " or bool(row.url_columns))

    stripped = (Row(line, [cell.strip() for cell in cells]) for line, cells in all_rows)
    rows = list(islice((row for row in stripped if any(row.cells) and not is_comment(row)), limit))
    first = next((number for number, row in enumerate(rows) if row.url_columns), len(rows))
    return ListRows(rows[:first], rows[first:], delimiter)
