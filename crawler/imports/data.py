"""Reads Search Console's export, or any table with a URL column, as more fields for pages."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, NamedTuple

from crawler.base.errors import CrawlError
from crawler.base.headers import plain
from crawler.base.numbers import Mark
from crawler.imports import cells
from crawler.imports.amounts import is_amount
from crawler.imports.staged import Staged
from crawler.model.fields import Kind

Duplicates = Literal["refuse", "sum", "first"]
Values = list[Any]
Reader = Callable[[str | None], Any]
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d")
_CODE = re.compile(r"\s*(0\d+|\+\d+|\d{16,})\s*")
SEARCH_FIELDS: dict[str, tuple[Kind, str, Reader]] = {
    "clicks": ("integer", "Clicks", cells.count),
    "impressions": ("integer", "Impressions", cells.count),
    "ctr": ("decimal", "CTR", lambda _: None),
    "position": ("decimal", "Search position", cells.decimal),
}


class DataColumn(NamedTuple):
    name: str
    kind: Kind
    label: str
    read: Reader
    reason: str = ""
    """Why it is text, where that may surprise."""
    is_amount: bool = False
    """Only amounts are ever added up."""


def field_name(header: str, number: int, taken: Collection[str]) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", plain(header)).strip("_")[:60] or f"column_{number + 1}"
    while name in taken or name[0].isdigit():
        name = f"data_{name}"
    return name


def typed_columns(
    staged: Staged, roles: Sequence[str], rows: Sequence[dict[str, str | None]], mark: Mark | None
) -> list[DataColumn]:
    """Each column gets the type that all of its cells have. `rows` are those that are used."""
    by_role = {role: {row[role] for row in rows if not cells.is_blank(row[role])} for role in roles}
    marks = {role: _marks(values) for role, values in by_role.items()}
    # A column that can be read both ways is written like the file's others.
    telling = {fitting[0] for fitting in marks.values() if len(fitting) == 1}
    usual = mark or staged.table.decimal or (telling.pop() if len(telling) == 1 else None)

    def typed(role: str, values: Collection[str | None], fitting: list[Mark]) -> tuple[Kind, Reader, str]:
        if values and fitting:
            for cell in values if len(fitting) > 1 and usual is None else ():
                staged.read(_unambiguous, role, cell)
            read = partial(cells.number, mark=usual if usual in fitting else fitting[0])
            is_whole = all(value.is_integer() and abs(value) < 2**53 for value in map(read, values) if value)
            return "integer" if is_whole else "decimal", read, ""
        if values and _all_read(cells.boolean, values):
            return "boolean", cells.boolean, ""
        readers = [read for read in _TIME_READERS if values and _all_read(read, values)]
        if len({tuple(map(read, values)) for read in readers}) == 1:
            return "time", readers[0], ""
        odd = sorted(str(cell) for cell in values if not _marks([cell]))
        reason = f", since '{odd[0][:60]}' is not a number" if 0 < 2 * len(odd) < len(values) else ""
        return "text", cells.text, ", since day and month can't be told apart" if readers else reason

    columns = []
    for role, values in by_role.items():
        kind, read, reason = typed(role, values, marks[role])
        label = staged.table.header[staged.columns[role]] or role
        adds_up = kind in ("integer", "decimal") and is_amount((label, role), values)
        columns.append(DataColumn(role, kind, label, read, reason, adds_up))
    return columns


def _marks(values: Collection[str | None]) -> list[Mark]:
    """The decimal marks with which all of the cells are numbers. A code such as 00123 is text."""
    if any(_CODE.fullmatch(cell or "") for cell in values):
        return []
    marks: tuple[Mark, ...] = (".", ",")
    return [mark for mark in marks if cells.fits(values, mark)]


def _unambiguous(cell: str | None) -> None:
    if cells.number(cell, ".") != cells.number(cell, ","):
        raise ValueError("can be read in two ways. Say whether the decimal mark is a point or a comma")


def _time(form: str, cell: str | None) -> datetime | None:
    """`form` is that of the date, or empty for ISO's."""
    if cell is None or cells.is_blank(cell):
        return None
    if form:
        return datetime.strptime(cell.strip(), form + ("", " %H:%M", " %H:%M:%S")[min(cell.count(":"), 2)])
    if not _ISO_TIME.match(cell.strip()):
        raise ValueError
    time = datetime.fromisoformat(cell.strip())
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def _all_read(read: Reader, values: Collection[str | None]) -> bool:
    try:
        return all(read(cell) is not None for cell in values)
    except (ValueError, OverflowError):
        return False


_DATE_FORMS = (
    "",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%Y/%m/%d",
    "%d %b %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
)
_TIME_READERS = [partial(_time, form) for form in _DATE_FORMS]


def merge_rows(
    columns: Sequence[DataColumn], rows: Sequence[Values], how: Duplicates, are_copies: bool, where: str
) -> Values:
    """The rows about one page as one. Search Console's add up, with the position weighted by impressions.

    Rows that spell the URL alike `are_copies` if they agree. Where rows are added up, what can't be is missing.
    """
    given = {column.name: values for column, values in zip(columns, zip(*rows, strict=True), strict=True)}
    search = _search_totals(given) if {"clicks", "impressions"} <= given.keys() else {}

    def merged(column: DataColumn) -> Any:
        values = given[column.name]
        differs = len(set(values)) > 1
        if column.name in search:
            return search[column.name]
        if how == "refuse" and ((differs or not are_copies) if column.is_amount else differs and not search):
            what = f"the {column.label}" if column.is_amount else "the amounts"
            differ = "" if column.is_amount else f", and differ in {column.label}"
            raise CrawlError(f"{where}{differ}. Say whether to add up {what} of such rows, or to keep the first.")
        if how == "sum" and column.is_amount:
            return _sum(values)
        return None if differs and how != "first" else values[0]

    return list(map(merged, columns)) if len(rows) > 1 or search else rows[0]


def _search_totals(given: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    clicks, impressions = _sum(given["clicks"]), _sum(given["impressions"])
    ranked = [
        (place, shown or 0)
        for place, shown in zip(given.get("position", ()), given["impressions"], strict=False)
        if place
    ]
    weight = sum(shown for _, shown in ranked)
    return {
        "clicks": clicks,
        "impressions": impressions,
        "ctr": clicks / impressions if impressions and clicks is not None else None,
        "position": sum(place * shown for place, shown in ranked) / weight
        if weight
        else next((place for place, _ in ranked), None),
    }


def _sum(values: Sequence[Any]) -> Any:
    present = [value for value in values if value is not None]
    return sum(present) if present else None
