"""Counts for charts, each with the query that gives the rows counted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from explorer.query.core import Session
from explorer.query.editing import DatasetQuery, has_value, joined
from explorer.query.facets import in_order
from oql import ast

DEEPEST = 10
"""Depths from here on are counted as one."""


class Slice(NamedTuple):
    values: tuple[Any, ...]
    size: int
    rows: DatasetQuery


def break_down(session: Session, rows: DatasetQuery, names: Sequence[str]) -> list[Slice]:
    """The rows by the values of fields that have few, in the order of those values."""
    plan = session.plan(*rows)
    fields = [plan.dataset.fields[name] for name in names]
    sizes: Counter[tuple[Any, ...]] = Counter()
    for *values, size in session.counts(rows.dataset, plan.predicate, fields):
        pairs = zip(names, values, strict=True)
        sizes[tuple(min(value, DEEPEST) if name == "depth" and value else value for name, value in pairs)] += size
    orders = [in_order(field, {values[place] for values in sizes}) for place, field in enumerate(fields)]

    def test(place: int, value: Any) -> ast.Condition:
        name = ast.Word(names[place])
        if (name.text, value) == ("depth", DEEPEST):
            return ast.Test(name, ">=", (ast.Number(str(DEEPEST)),))
        return has_value(name, fields[place], value)

    return [
        Slice(values, sizes[values], _narrowed(rows, *map(test, range(len(values)), values)))
        for values in sorted(sizes, key=lambda values: list(map(list.index, orders, values)))
    ]


def commonest(session: Session, rows: DatasetQuery, name: str, limit: int) -> list[Slice]:
    term = ast.Word(name)
    plan = session.plan(rows.dataset, replace(rows.query, group_by=(term,), limit=limit))
    field = plan.columns[0][1]
    return [Slice((value,), size, _narrowed(rows, has_value(term, field, value))) for value, size in session.rows(plan)]


def _narrowed(rows: DatasetQuery, *conditions: ast.Condition) -> DatasetQuery:
    return DatasetQuery(rows.dataset, ast.Query(joined(rows.query.filter, *conditions)))
