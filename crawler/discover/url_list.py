"""Reads the lists that people make by hand: of URLs to fetch, and of pairs of URLs."""

import csv
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from crawler.base.delimited import NumberedRows, rows_of_text, sniff_delimiter
from crawler.base.errors import CrawlError
from crawler.base.user_files import read_text
from crawler.model.urls import FULL_URL, URL_OR_PATH

MAX_BYTES = 1_000_000_000
_URL_HEADERS = ("url", "urls", "address", "adresse", "full url", "page")
_SAMPLE_ROWS = 100
_FIRST_HEADERS = re.compile(r"\b(old|from|source|origine?|ancienne?|legacy|current)\b")
_SECOND_HEADERS = re.compile(r"\b(new|to|target|destination|expected|nouvelle|nouveau|cible)\b")

_Rows = list[tuple[int, list[str]]]
"""Each row that is not blank or a comment, with its line number."""


class UrlPair(NamedTuple):
    line: int
    first: str
    second: str | None


def read_list_text(path: Path, source: str = "") -> str:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise CrawlError(f"{source or path} is larger than 1 GB. Split the list.")
    if "\0" in (text := read_text(path)):
        raise CrawlError(f"{source or path} is not a text file. Save it as CSV, or as plain text.")
    return text


def read_url_list(path: Path) -> list[str]:
    return parse_url_list(read_list_text(path), str(path), is_csv=path.suffix.lower() == ".csv")


def parse_url_list(text: str, source: str, is_csv: bool = False) -> list[str]:
    # In a plain text file, commas and semicolons belong to the URLs.
    rows, first = _table(text, source, "\t;," if is_csv else "\t", FULL_URL)
    column = _url_column(source, rows[first - 1][1] if first else [], rows[first][1])
    urls = []
    for number, (line, row) in enumerate(rows):
        cell = row[column] if column < len(row) else ""
        if FULL_URL.match(cell):
            urls.append(cell)
        # What stands above the first URL is a title or a header, unless it is a path.
        elif (number > first and (cell or any(map(FULL_URL.match, row)))) or cell.startswith("/"):
            raise CrawlError(f"{source}, line {line}: '{cell[:100]}' is not a full URL. Correct or remove the line.")
    return urls


def parse_url_pairs(text: str, source: str) -> list[UrlPair]:
    """The text has two columns of URLs or paths. Their headers say which is which, or else their order does."""
    rows, first = _table(text, source, "\t;, ", URL_OR_PATH)
    columns = _pair_columns(source, rows[first - 1][1] if first else [], rows[first:])
    pairs = []
    for line, row in rows[first:]:
        one, other = (row[column] if column < len(row) else "" for column in columns)
        for cell in (one, other or one):
            if not URL_OR_PATH.match(cell):
                raise CrawlError(
                    f"{source}, line {line}: '{cell[:100]}' is not a URL or a path. Correct or remove the line."
                )
        pairs.append(UrlPair(line, one, other or None))
    return pairs


def _table(text: str, source: str, delimiters: str, url: re.Pattern[str]) -> tuple[_Rows, int]:
    """The rows, and the number of the first that has a URL."""
    try:
        delimiter = sniff_delimiter(text, delimiters, lambda sample: _columns(_filled(sample, _SAMPLE_ROWS), url))
        rows = _filled(rows_of_text(text, delimiter))
    except csv.Error as error:
        raise CrawlError(f"{source} can't be read as CSV: {error}.") from None
    if (first := _first_with(url, rows)) is None:
        raise CrawlError(f"{source} holds no URL. Write each in full, like https://www.example.com/page.")
    return rows, first


def _filled(all_rows: NumberedRows, limit: int | None = None) -> _Rows:
    rows = ((line, [cell.strip() for cell in row]) for line, row in all_rows)
    return list(islice(((line, row) for line, row in rows if any(row) and not row[0].startswith("#")), limit))


def _first_with(url: re.Pattern[str], rows: _Rows) -> int | None:
    return next((number for number, (_, row) in enumerate(rows) if any(map(url.match, row))), None)


def _columns(rows: _Rows, url: re.Pattern[str]) -> tuple[bool, int]:
    """Whether a pair shows, and how many columns the header and all rows with a URL agree on.

    A comma in one URL makes no column.
    """
    if (first := _first_with(url, rows)) is None:
        return False, 0
    with_url = [row for _, row in rows if any(map(url.match, row))]
    has_pair = url is URL_OR_PATH and any(sum(bool(url.match(cell)) for cell in row) > 1 for row in with_url)
    return has_pair, min(map(len, [row for _, row in rows[:first][-1:]] + with_url))


def _url_column(source: str, header: list[str], row: list[str]) -> int:
    columns = [number for number, cell in enumerate(row) if FULL_URL.match(cell)]
    named = [number for number in columns if number < len(header) and header[number].lower() in _URL_HEADERS]
    if len(columns) > 1 and len(named) != 1:
        raise CrawlError(f"{source} has URLs in {len(columns)} columns. Give the one to fetch the header 'url'.")
    return (named or columns)[0]


def _pair_columns(source: str, header: list[str], rows: _Rows) -> tuple[int, int]:
    columns = sorted({number for _, row in rows for number, cell in enumerate(row) if URL_OR_PATH.match(cell)})
    names = {number: header[number].lower().replace("_", " ") for number in columns if number < len(header)}
    ones, others = (
        [number for number, name in names.items() if words.search(name)] for words in (_FIRST_HEADERS, _SECOND_HEADERS)
    )
    if len(ones) == len(others) == 1 and ones != others:
        return ones[0], others[0]
    if len(columns) != 2:
        cure = "Give the two to use the headers 'from' and 'to'." if len(columns) > 2 else "It needs two."
        raise CrawlError(f"{source} has URLs in {len(columns)} of its columns. {cure}")
    return columns[0], columns[1]
