"""Reads Search Console's export, or any table with a URL column, as more fields for pages."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, NamedTuple

from crawler.errors import CrawlError
from crawler.imports import cells
from crawler.imports.cells import Mark
from crawler.imports.headers import plain
from crawler.imports.staged import Staged
from crawler.store.fields import Kind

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


def field_name(header: str, number: int, taken: Collection[str]) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", plain(header)).strip("_")[:60] or f"column_{number + 1}"
    while name in taken or name[0].isdigit():
        name = f"data_{name}"
    return name


def typed_columns(staged: Staged, rows: Sequence[dict[str, str | None]], mark: Mark | None) -> list[DataColumn]:
    """Each column gets the type that all of its cells have. `rows` are those that are used."""
    by_role = {
        role: {row[role] for row in rows if not cells.is_blank(row[role])} for role in staged.columns if role != "url"
    }
    marks = {role: _marks(values) for role, values in by_role.items()}
    # A column that can be read both ways is written like the file's others.
    telling = {fitting[0] for fitting in marks.values() if len(fitting) == 1}
    usual = mark or staged.table.decimal or (telling.pop() if len(telling) == 1 else None)
    columns = []
    for role, values in by_role.items():
        label, fitting = staged.table.header[staged.columns[role]], marks[role]
        kind: Kind
        read: Reader
        if values and fitting:
            chosen = usual if usual in fitting else fitting[0]
            if len(fitting) > 1 and usual is None:
                for cell in values:
                    staged.read(_unambiguous, role, cell)
            read = partial(cells.number, mark=chosen)
            kind = (
                "integer"
                if all(value.is_integer() and abs(value) < 2**53 for value in map(read, values) if value)
                else "decimal"
            )
        else:
            kind, read = next(
                ((kind, read) for kind, read in _OTHERS if values and _all_read(read, values)), ("text", cells.text)
            )
        columns.append(DataColumn(role, kind, label or role, read))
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


def _time(cell: str | None) -> datetime | None:
    if cell is None or cells.is_blank(cell):
        return None
    if not _ISO_TIME.match(cell.strip()):
        raise ValueError
    time = datetime.fromisoformat(cell.strip())
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def _all_read(read: Reader, values: Collection[str | None]) -> bool:
    try:
        return all(read(cell) is not None for cell in values)
    except (ValueError, OverflowError):
        return False


_OTHERS: tuple[tuple[Kind, Reader], ...] = (("boolean", cells.boolean), ("time", _time))


def merge_search_rows(columns: Sequence[DataColumn], rows: Sequence[Values]) -> Values:
    """Clicks and impressions add up, and the position is weighted by impressions."""
    given: defaultdict[str, Values] = defaultdict(lambda: [None] * len(rows))
    given |= {column.name: [row[number] for row in rows] for number, column in enumerate(columns)}
    merged: dict[str, Any] = {name: _sum(given[name]) for name in ("clicks", "impressions")}
    merged["ctr"] = (
        merged["clicks"] / merged["impressions"] if merged["impressions"] and merged["clicks"] is not None else None
    )
    ranked = [
        (place, shown or 0) for place, shown in zip(given["position"], given["impressions"], strict=True) if place
    ]
    weight = sum(shown for _, shown in ranked)
    merged["position"] = (
        sum(place * shown for place, shown in ranked) / weight if weight else next((place for place, _ in ranked), None)
    )
    return [merged[column.name] for column in columns]


def merge_rows(columns: Sequence[DataColumn], rows: Sequence[Values], how: Duplicates, where: str) -> Values:
    if how == "sum":
        by_column = zip(columns, zip(*rows, strict=True), strict=True)
        return [_sum(values) if column.kind in ("integer", "decimal") else values[0] for column, values in by_column]
    if how == "refuse" and any(row != rows[0] for row in rows):
        raise CrawlError(f"{where}, with different values. Say whether to add up such rows, or to keep the first.")
    return rows[0]


def _sum(values: Sequence[Any]) -> Any:
    present = [value for value in values if value is not None]
    return sum(present) if present else None
