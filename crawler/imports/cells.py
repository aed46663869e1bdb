"""Reads the text of cells as URLs, numbers and yes or no."""

import re
from collections.abc import Iterable

from crawler.base.headers import plain
from crawler.base.numbers import Mark, parse_number
from crawler.model.urls import URL_OR_PATH, Address, UrlRules, with_scheme

# A spreadsheet saves true and false in its user's language.
_TRUE = (
    "true", "yes", "y", "1", "vrai", "oui", "follow", "dofollow", "indexable", "wahr", "waar", "vero", "verdadero",
    "verdadeiro", "истина",
)  # fmt: skip
_FALSE = (
    "false", "no", "n", "0", "faux", "non", "nofollow", "non indexable", "falsch", "onwaar", "falso", "ложь",
)  # fmt: skip
_INDEXABLE = re.compile(r"(?P<negation>(no|non|not|nicht|niet|nao|не) ?)?(index|indicizz|индекс)\w*")
_NO_VALUE = re.compile(r"|-+|[–—]|#?n/?a|null|nan|#div/0!|#value!|#valeur!", re.IGNORECASE)
_SPACES = re.compile(r"[\s'’]")
_SIGNS = re.compile(r"[$€£¥%()]")
# Spreadsheets, and linkatlas itself, put an apostrophe before text that reads like a formula.
_GUARDED = re.compile(r"^'(?=\s*[=+\-@])")
TIDY_TEXT = r"^[^'\pZ\pC][^\pZ\pC]*( [^\pZ\pC]+)*$"
"""This pattern, in RE2's syntax, matches the cells that `text` would leave as they are."""


def text(cell: str | None) -> str | None:
    return " ".join(_GUARDED.sub("", cell).split()) or None if cell else None


def is_blank(cell: str | None) -> bool:
    return cell is None or _NO_VALUE.fullmatch(cell.strip()) is not None


def boolean(cell: str | None) -> bool | None:
    """Raises ValueError, as the others do, for a cell of another kind."""
    if cell is None or is_blank(cell):
        return None
    if (word := plain(cell)) not in (*_TRUE, *_FALSE):
        raise ValueError("is neither yes nor no")
    return word in _TRUE


def indexability(cell: str | None) -> bool | None:
    """Screaming Frog writes "Indexable" and "Non-Indexable" in the language of its interface."""
    words = _INDEXABLE.fullmatch(plain(cell or ""))
    return not words["negation"] if words else boolean(cell)


def number(cell: str | None, mark: Mark) -> float | None:
    """`mark` is the decimal mark. 3% is 0.03, and a currency sign is left out."""
    if cell is None or is_blank(cell):
        return None
    digits = _SPACES.sub("", _SIGNS.sub("", cell)).replace("−", "-")
    if not digits.isascii() or (value := parse_number(digits, mark)) is None:
        raise ValueError("is not a number")
    return value / (100 if "%" in cell else 1) * (-1 if "(" in cell else 1)


def count(cell: str | None) -> int | None:
    """A whole number, in which a mark before three digits can only part thousands."""
    if cell and cell.isascii() and cell.isdecimal() and len(cell) < 16:
        return int(cell)
    marks: tuple[Mark, ...] = (",", ".") if cell and re.fullmatch(r"[^.,]*\.\d{3}", cell.strip()) else (".", ",")
    for mark in marks:
        if fits([cell], mark) and (
            (value := number(cell, mark)) is None or (value.is_integer() and 0 <= value < 2**53)
        ):
            return None if value is None else int(value)
    raise ValueError("is not a whole number")


def decimal(cell: str | None) -> float | None:
    """A number that is never in the thousands, so either mark is the decimal one."""
    return number(cell, "," if cell and "," in cell else ".")


def status_code(cell: str | None) -> int | None:
    """0 stands for no answer."""
    if (code := count(cell)) and not 100 <= code <= 999:
        raise ValueError("is not a status code")
    return code or None


def fits(cells: Iterable[str | None], mark: Mark) -> bool:
    try:
        for cell in cells:
            number(cell, mark)
    except ValueError:
        return False
    return True


def address(cell: str | None, rules: UrlRules, root: str | None) -> Address | None:
    """The result is None for what is not the URL of a web page. A path is on `root`."""
    url = (cell or "").strip()
    if not URL_OR_PATH.match(url) or (url.startswith("/") and root is None):
        return None
    if not url.startswith(("/", "http")) and root:
        url = with_scheme(url).replace("https", root.partition(":")[0], 1) if "://" not in url else url
    return rules.try_resolve(url if url.startswith("/") else with_scheme(url), root or "https://host.invalid/")
