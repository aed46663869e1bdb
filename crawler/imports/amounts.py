"""Tells the numbers that can be added up, such as clicks, from those that describe a page, such as its status code."""

import re
from collections.abc import Collection

from crawler.base.headers import PAGES, plain

_DESCRIPTIONS = frozenset((
    "ctr", "cpc", "cpm", "cpa", "rpm", "roas", "roi", "min", "max", "minimum", "maximum", "position", "rank", "ranking",
    "pagerank", "inrank", "score", "rating", "priority", "authority", "difficulty", "status", "statut", "code", "http",
    "id", "sku", "ean", "gtin", "isbn", "zip", "postcode", "phone", "version", "year", "annee", "month", "week", "date",
    "depth", "level", "length", "width", "height", "size", "weight", "price", "prix", "time", "duration", "ttfb", "lcp",
    "fcp", "cls", "inp",
))  # fmt: skip
_TOTALS = frozenset(("total", "sum", "count", "clicks", "views", "sessions", "hits", "requests"))
_RATES = frozenset((
    "rate", "ratio", "share", "percent", "percentage", "pct", "average", "avg", "mean", "median", "per", "taux", "moyen",
    "moyenne",
))  # fmt: skip
_PAGE_FIELDS = frozenset(name for names in PAGES.values() for name in names)
_USUAL_CODES = {"200", "301", "302", "303", "304", "307", "308", "401", "403", "404", "410", "429", "500", "502", "503"}


def is_amount(headers: Collection[str], cells: Collection[str | None]) -> bool:
    """`headers` are the names of a column of numbers: its own, and that of its field."""
    values = {(cell or "").strip() for cell in cells}
    # Under a header that we do not know, status codes still show by their values.
    are_codes = "200" in values and values <= _USUAL_CODES and any(int(code) % 100 for code in values)
    if any("%" in value for value in values) or any("%" in name or plain(name) in _PAGE_FIELDS for name in headers):
        return False
    words = {word for name in headers for word in plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).split()}
    return not words & _RATES and (bool(words & _TOTALS) or not (words & _DESCRIPTIONS or are_codes))
