"""Reads a table of keywords, each with the URL that it should link to."""

import re
from collections import Counter
from typing import NamedTuple

from crawler.base.errors import CrawlError
from crawler.base.headers import URL_ONLY, find_columns, plain
from crawler.discover.list_rows import TO_WORDS, ListRows, Row, header_of, least_width, split_list
from crawler.model.urls import URL_OR_PATH

_KEYWORD_HEADER = re.compile(
    r"(target |main |top )?(key ?words?|key ?phrases?|kw|phrases?|(search )?(terms?|query|queries)|anchors?( text)?)"
    r"|mots? cles?|requetes?|ancres?|suchbegriffe?|suchanfragen?|palabras? claves?|parol[ae] chiave|zoekwoord(en)?"
)
# A keyword such as asp.net reads like a host, so a column of these goes before one of bare hosts.
_SURE_URL = re.compile(r"/|https?://", re.IGNORECASE)
_URL, _BETWEEN = r"(?P<url>(?:/|https?://)\S*?)", r"\s*(?:-+>|=>|→|[\s,;|])\s*"
_TYPED_LINES = [re.compile(form) for form in (rf"(?P<phrase>.+?){_BETWEEN}{_URL}", rf"{_URL}{_BETWEEN}(?P<phrase>.+)")]
_LETTER = re.compile(r"[^\W\d_]")


class Keyword(NamedTuple):
    line: int
    phrase: str
    url: str
    """This is a URL or a path, as it was written."""


def parse_keywords(text: str, source: str) -> list[Keyword]:
    """The two columns can stand in either order, and among others if a header or their content tells them apart."""

    def score(found: ListRows) -> tuple[int, int]:
        return sum(len(row.cells) > 1 and bool(row.url_columns) for row in found.rows), least_width(found)

    found = split_list(_with_tabs(text), source, "\t;,|", score)
    url_column = _url_column(source, found)
    typed = [row for row in found.above if _is_keyword_line(row, url_column)]
    header = header_of(found._replace(above=[row for row in found.above if row not in typed]), [url_column], source)
    phrase_column = _phrase_column(source, found, header, url_column)
    return [_keyword(source, row, phrase_column, url_column) for row in (*typed, *found.rows)]


def _is_keyword_line(row: Row, url_column: int) -> bool:
    """Above the first URL, a title starts with a capital. A keyword that lacks its URL must not be skipped for one."""
    filled = [cell for cell in row.cells if cell]
    if len(filled) > 1 or _KEYWORD_HEADER.match(plain(filled[0])) or filled[0].startswith("sep="):
        return False
    return bool(_typed(filled[0])) or (filled[0][0].islower() and not row.cell(url_column))


def _with_tabs(text: str) -> str:
    """In a typed list only a space may stand between a keyword and its URL, and keywords have spaces too."""
    lines = text.removeprefix("\ufeff").splitlines()
    if any(re.search(r"[\t,;|]", line) and not _typed(line) for line in lines) or "\t" in text or '"' in text:
        return text
    pairs = [_typed(line) for line in lines]
    if all(pair is None or re.search(r"[,;|]", line) for line, pair in zip(lines, pairs, strict=True)):
        return text
    return "\n".join("\t".join(pair) if pair else line for line, pair in zip(lines, pairs, strict=True))


def _typed(line: str) -> tuple[str, str] | None:
    match = next(filter(None, (form.fullmatch(line.strip()) for form in _TYPED_LINES)), None)
    return (match["phrase"], match["url"]) if match else None


def _url_column(source: str, found: ListRows) -> int:
    rows = [row for row in found.rows if len(row.cells) > 1] or found.rows
    sure = Counter(number for row in rows for number in row.url_columns if _SURE_URL.match(row.cells[number]))
    counts = sure or Counter(number for row in rows for number in row.url_columns) or Counter([0])
    columns = sorted(number for number, count in counts.items() if 2 * count > max(counts.values()))
    if len(columns) == 1:
        return columns[0]
    names = [found.above[-1].cell(number) if found.above else "" for number in columns]
    targets = [place for place, name in enumerate(names) if TO_WORDS & set(plain(name).split())]
    if (place := targets[0] if len(targets) == 1 else find_columns(names, URL_ONLY, {}).get("url")) is None:
        raise CrawlError(f"{source} has URLs in {len(columns)} columns. Give the one to link to the header 'url'.")
    return columns[place]


def _phrase_column(source: str, found: ListRows, header: Row | None, url_column: int) -> int:
    filled = {number for row in found.rows for number, cell in enumerate(row.cells) if cell} - {url_column}
    named = [number for number, name in enumerate(header.cells if header else ()) if _is_keyword_header(name)]
    worded = [number for number in filled if any(_LETTER.search(row.cell(number)) for row in found.rows)]
    match named or worded:
        case [only]:
            return only
        case []:
            raise CrawlError(f"{source} has URLs and no keywords. Put a keyword beside each URL.")
        case several:
            raise CrawlError(
                f"{source} has words in {len(several)} columns. Give only that of the keywords the header 'keyword', "
                "and put a keyword that has a comma in quotes."
            )


def _is_keyword_header(cell: str) -> bool:
    return _KEYWORD_HEADER.fullmatch(plain(cell)) is not None


def _keyword(source: str, row: Row, phrase_column: int, url_column: int) -> Keyword:
    filled = [cell for cell in row.cells if cell]
    # A line that was typed among pasted ones has a separator of its own.
    phrase, url = (len(filled) == 1 and _typed(filled[0])) or (row.cell(phrase_column), row.cell(url_column))
    if not url:
        raise CrawlError(f"{source}, line {row.line}: '{filled[0][:100]}' has no URL. Add one, or remove the line.")
    if not URL_OR_PATH.match(url):
        raise CrawlError(
            f"{source}, line {row.line}: '{url[:100]}' is not a URL or a path that starts with a slash. "
            "Correct or remove the line."
        )
    if not phrase:
        raise CrawlError(f"{source}, line {row.line}: '{url[:100]}' has no keyword. Add one, or remove the line.")
    return Keyword(row.line, " ".join(phrase.split()), url)
