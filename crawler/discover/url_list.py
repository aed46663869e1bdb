"""Reads the URLs for list mode from a text file, or from one column of a CSV file."""

import csv
import io
import re
from itertools import islice
from pathlib import Path

from crawler.errors import CrawlError
from crawler.user_files import read_text

MAX_BYTES = 1_000_000_000
_URL = re.compile(r"https?://\S|([\w-]+\.)+[a-z]{2,}(:\d+)?([/?]|$)", re.IGNORECASE)
_URL_HEADERS = ("url", "urls", "address", "adresse", "full url", "page")
_SAMPLE_ROWS = 100

_Rows = list[tuple[int, list[str]]]
"""Each row that is not blank or a comment, with its line number."""


def read_url_list(path: Path) -> list[str]:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise CrawlError(f"{path} is larger than 1 GB. Split the list.")
    return parse_url_list(read_text(path), str(path), is_csv=path.suffix.lower() == ".csv")


def parse_url_list(text: str, source: str, is_csv: bool = False) -> list[str]:
    if "\0" in text:
        raise CrawlError(f"{source} is not a text file. Save it as CSV, or as text with one URL on each line.")
    try:
        # In a plain text file, commas and semicolons belong to the URLs.
        delimiters = "\t;," if is_csv else "\t"
        rows = _rows(text, max(delimiters, key=lambda sign: _columns(_rows(text, sign, _SAMPLE_ROWS))))
    except csv.Error as error:
        raise CrawlError(f"{source} can't be read as CSV: {error}.") from None
    first = _first_with_url(rows)
    if first is None:
        raise CrawlError(f"{source} holds no URL. Write each in full, like https://www.example.com/page.")
    column = _url_column(source, rows[first - 1][1] if first else [], rows[first][1])
    urls = []
    for number, (line, row) in enumerate(rows):
        cell = row[column] if column < len(row) else ""
        if _URL.match(cell):
            urls.append(cell)
        # What stands above the first URL is a title or a header, unless it is a path.
        elif (number > first and (cell or any(map(_URL.match, row)))) or cell.startswith("/"):
            raise CrawlError(f"{source}, line {line}: '{cell[:100]}' is not a full URL. Correct or remove the line.")
    return urls


def _rows(text: str, delimiter: str, limit: int | None = None) -> _Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return list(islice(((line, row) for line, row in rows if any(row) and not row[0].startswith("#")), limit))


def _first_with_url(rows: _Rows) -> int | None:
    return next((number for number, (_, row) in enumerate(rows) if any(map(_URL.match, row))), None)


def _columns(rows: _Rows) -> int:
    """How many columns the header and all rows with a URL agree on. A comma in one URL makes no column."""
    first = _first_with_url(rows)
    if first is None:
        return 0
    header = [row for _, row in rows[:first][-1:]]
    return min(map(len, header + [row for _, row in rows if any(map(_URL.match, row))]))


def _url_column(source: str, header: list[str], row: list[str]) -> int:
    columns = [number for number, cell in enumerate(row) if _URL.match(cell)]
    named = [number for number in columns if number < len(header) and header[number].lower() in _URL_HEADERS]
    if len(columns) > 1 and len(named) != 1:
        raise CrawlError(f"{source} has URLs in {len(columns)} columns. Give the one to fetch the header 'url'.")
    return (named or columns)[0]
