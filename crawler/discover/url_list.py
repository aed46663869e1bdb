"""Reads the lists that people make by hand: of URLs to fetch, and of pairs of URLs."""

import re
from collections.abc import Callable, Set
from pathlib import Path
from typing import NamedTuple

from crawler.base.errors import CrawlError
from crawler.base.headers import URL_ONLY, find_columns, plain
from crawler.base.sheets import File
from crawler.discover.list_files import read_list_file
from crawler.discover.list_rows import (
    FROM_WORDS,
    NEW_WORDS,
    OLD_WORDS,
    TO_WORDS,
    ListRows,
    Row,
    header_of,
    is_header,
    least_width,
    split_list,
)
from crawler.model.urls import FULL_URL, URL_OR_PATH

_ARROW = r"(?:-+>|=>|→)"
_BETWEEN_URLS = re.compile(rf"(?:\s*{_ARROW}\s*|[\s,;|]+)(?={URL_OR_PATH.pattern})", re.IGNORECASE)
_MAY_PART_URLS = re.compile(r"\s|[,;|]\D")
_SECOND_URL = re.compile(r"\s(?:/\S|https?://)", re.IGNORECASE)
_CSV_NAME = re.compile(r"\.csv(\.gz)?$", re.IGNORECASE)


class UrlPair(NamedTuple):
    line: int
    first: str
    second: str | None


def read_list_text(path: Path, source: str = "") -> str:
    return read_list_file(File(path, source or str(path)))[1]


def read_url_list(path: Path, source: str = "") -> list[str]:
    name, text = read_list_file(File(path, source or str(path)))
    return parse_url_list(text, name, is_csv=bool(_CSV_NAME.search(name)))


def parse_url_list(text: str, source: str, is_csv: bool = False) -> list[str]:
    def score(found: ListRows) -> tuple[int, int]:
        """In plain text, commas and semicolons belong to the URLs, unless a header shows that they part columns."""
        has_header = any(find_columns(row.cells, URL_ONLY, {}) for row in found.above[-1:])
        return is_csv or has_header or found.delimiter == "\t", least_width(found)

    found = split_list(text, source, "\t;,|", score)
    column = _url_column(source, found)
    header_of(found, [column], source)
    rows = [row for row in found.rows if row.cell(column) or any(map(FULL_URL.match, row.cells))]
    return [_checked(source, row, column, FULL_URL, "a full URL") for row in rows]


def parse_url_pairs(text: str, source: str, tell: Callable[[str], None] = lambda _: None) -> list[UrlPair]:
    """The text has two columns of URLs or paths. Their headers say which is which, or else their order does."""

    def score(found: ListRows) -> tuple[int, int]:
        return sum(len(row.url_columns) > 1 for row in found.rows), least_width(found)

    found = split_list(text, source, "\t;,| ", score)
    columns = _pair_columns(source, found, tell)
    pairs = []
    for row in (_with_own_separator(row, sorted(columns)) for row in found.rows):
        if found.delimiter == " ":
            _require_no_space_in_urls(source, row, min(columns))
        elif len(row.cells) == 1 and _MAY_PART_URLS.search(row.cells[0]):
            cure = "Part the two as the other lines do, start a path with a slash, and write a space in it as %20"
            raise _mistake(source, row, row.cells[0], f"is neither one URL nor two. {cure}")
        first = _checked(source, row, columns[0], URL_OR_PATH, "a URL or a path that starts with a slash")
        second = row.cell(columns[1]) and _checked(
            source, row, columns[1], URL_OR_PATH, "a URL or a path that starts with a slash"
        )
        pairs.append(UrlPair(row.line, first, second or None))
    return pairs


def _checked(source: str, row: Row, column: int, form: re.Pattern[str], wanted: str) -> str:
    cell = row.cell(column)
    if not form.match(cell):
        raise _mistake(source, row, cell, f"is not {wanted}. Correct or remove the line")
    if _SECOND_URL.search(cell):
        raise _mistake(source, row, cell, "holds two URLs. Part them as the other lines do")
    return cell


def _mistake(source: str, row: Row, cell: str, problem: str) -> CrawlError:
    return CrawlError(f"{source}, line {row.line}: '{cell[:100]}' {problem}.")


def _with_own_separator(row: Row, columns: list[int]) -> Row:
    """A line that was typed among pasted ones can have spaces or a comma where those have a tab."""
    filled = [cell for cell in row.cells if cell]
    if len(filled) != 1 or not (between := _BETWEEN_URLS.search(filled[0])):
        return row
    pieces = filled[0][: between.start()], filled[0][between.end() :]
    if any(sign in piece for piece in pieces for sign in (" ", *between[0])):
        return row
    by_column = dict(zip(columns, pieces, strict=True))
    return Row(row.line, [by_column.get(number, "") for number in range(columns[-1] + 1)])


def _require_no_space_in_urls(source: str, row: Row, first_column: int) -> None:
    """Where spaces part the columns, the rest of a URL that has one would pass for a note."""
    last = max(row.url_columns, default=0)
    for number, cell in enumerate(row.cells[first_column:], first_column):
        is_rest = re.search(r"[^\W\d_]" if number < last else r"\w[./]\w", cell)
        if is_rest and not URL_OR_PATH.match(cell):
            raise _mistake(source, row, cell, "is not a URL. Start a path with a slash, and write a space in it as %20")
        if cell.startswith("#"):
            return


def _url_column(source: str, found: ListRows) -> int:
    """Paths count only if no column has full URLs, so that the first of them is refused with its line."""
    first = found.rows[0]
    columns = [number for number, cell in enumerate(first.cells) if FULL_URL.match(cell)] or first.url_columns[:1]
    header = [found.above[-1].cell(number) for number in columns] if found.above else []
    named = find_columns(header, URL_ONLY, {})
    if len(columns) > 1 and not named:
        raise CrawlError(f"{source} has URLs in {len(columns)} columns. Give the one to fetch the header 'url'.")
    return columns[named.get("url", 0)]


def _pair_columns(source: str, found: ListRows, tell: Callable[[str], None]) -> tuple[int, int]:
    rows = [row for row in found.rows if _with_own_separator(row, [0, 1]) is row]
    columns = sorted({number for row in rows for number in row.url_columns}) or [0, 1]
    if len(columns) == 1:
        columns = _with_second_column(found, columns[0])
    header = header_of(found, columns, source)
    names = _names_of(columns, header, found)

    def headed(words: Set[str]) -> list[int]:
        return [number for number, name in names.items() if words & set(plain(name).split())]

    if len(firsts := headed(FROM_WORDS)) == len(seconds := headed(TO_WORDS)) == 1 and firsts != seconds:
        return firsts[0], seconds[0]
    if len(columns) != 2:
        cure = "Give the two to use the headers 'from' and 'to'." if len(columns) > 2 else "It needs two."
        raise CrawlError(f"{source} has URLs in {len(columns)} of its columns. {cure}")
    if header and not any(map(is_header, header.cells)):
        tell(
            f"{source}, line {header.line} is taken for a header, which was not recognised. The columns are read in order."
        )
    # One word is enough only in a row that can't be a title.
    is_plain = found.delimiter != " " and all(map(is_header, names.values()))
    is_reversed = is_plain and (headed(OLD_WORDS) == columns[1:] or headed(NEW_WORDS) == columns[:1])
    return (columns[1], columns[0]) if is_reversed else (columns[0], columns[1])


def _names_of(columns: list[int], header: Row | None, found: ListRows) -> dict[int, str]:
    if header is None:
        return {}
    if len(filled := [cell for cell in header.cells if cell]) == 1:
        # It is a title, unless it has a word for each column and its own separator.
        words = re.split(r"[\s,;|]+", filled[0])
        has_both = all(ends & set(map(plain, words)) for ends in (FROM_WORDS, TO_WORDS))
        return dict(zip(columns, words, strict=True)) if has_both and len(words) == len(columns) else {}
    # Spaces part the words of a header too, so only one with a word for each column can be read.
    if found.delimiter == " " and len(header.cells) > max(len(row.cells) for row in found.rows):
        return {}
    return {number: header.cell(number) for number in columns}


def _with_second_column(found: ListRows, column: int) -> list[int]:
    """With URLs in one column only, another is there if some lines have their own separator, or lack their slashes."""
    if any(_with_own_separator(row, [0, 1]) is not row for row in found.rows):
        return [column, column + 1]
    filled = {number for row in found.rows for number, cell in enumerate(row.cells) if cell}
    return sorted(filled) if len(filled) == 2 else [column]
