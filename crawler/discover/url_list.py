"""Reads the URLs for list mode from a text file, or from one column of a CSV file."""

import csv
import io
import re
from pathlib import Path

from crawler.errors import CrawlError
from crawler.settings import read_text

MAX_BYTES = 1_000_000_000
_URL = re.compile(r"https?://\S|([\w-]+\.)+[a-z]{2,}(:\d+)?([/?]|$)", re.IGNORECASE)
_HOLDS_URL = re.compile(rf"""(^|[,;\t"]) *({_URL.pattern})""", re.IGNORECASE)
_URL_HEADERS = ("url", "urls", "address", "adresse", "full url", "page")


def read_url_list(path: Path) -> list[str]:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise CrawlError(f"{path} is larger than 1 GB. Split the list.")
    text = read_text(path)
    if "\0" in text:
        raise CrawlError(f"{path} is not a text file. Save it as CSV, or as text with one URL on each line.")
    is_table = path.suffix.lower() in (".csv", ".tsv") or re.search(r"\S\t+\S", text)
    lines = io.StringIO(text, newline=None).readlines()
    try:
        reader = csv.reader(lines, delimiter=_delimiter(lines) if is_table else "\t", skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise CrawlError(f"{path} can't be read as CSV: {error}.") from None
    rows = [(line, row if is_table else ["".join(row)]) for line, row in rows if any(row) and not row[0].startswith("#")]
    first = next((number for number, (_, row) in enumerate(rows) if any(map(_URL.match, row))), None)
    if first is None:
        raise CrawlError(f"{path} holds no URL. Write each in full, like https://www.example.com/page.")
    column = _url_column(path, rows[first - 1][1] if first else [], rows[first][1])
    # What stands above the first URL is a title or a header, unless it is a path.
    cells = [(line, row[column]) for line, row in rows if len(row) > column and row[column]]
    for line, cell in cells:
        if not _URL.match(cell) and (line > rows[first][0] or cell.startswith("/")):
            raise CrawlError(f"{path}, line {line}: '{cell[:100]}' is not a full URL. Correct or remove the line.")
    return [cell for _, cell in cells if _URL.match(cell)]


def _delimiter(lines: list[str]) -> str:
    """URLs hold commas and semicolons too, so a header is the better witness."""
    filled = [line for line in lines[:1000] if line.strip() and not line.startswith("#")]
    first = next((number for number, line in enumerate(filled) if _HOLDS_URL.search(line)), 0)
    try:
        return csv.Sniffer().sniff(filled[first - 1] if first else "".join(filled[:20]), ",;\t").delimiter
    except csv.Error:
        return "\t"


def _url_column(path: Path, header: list[str], row: list[str]) -> int:
    columns = [number for number, cell in enumerate(row) if _URL.match(cell)]
    named = [number for number in columns if number < len(header) and header[number].lower() in _URL_HEADERS]
    if len(columns) > 1 and len(named) != 1:
        raise CrawlError(f"{path} has URLs in {len(columns)} columns. Give the one to fetch the header 'url'.")
    return (named or columns)[0]
