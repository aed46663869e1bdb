"""A checked plan to DuckDB SQL. Values are bound parameters, and identifiers come from the catalogue."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from oql.catalogue import KEY, Field, Relation
from oql.operators import OPERATORS
from oql.plan import Comparison, Complement, Junction, Plan, Predicate, Value

_ROW = "t"
# Up to here a list is spelled out, which lets Parquet skip row groups. Past it, it is joined.
_SHORT_LIST = 20


class Statement(NamedTuple):
    sql: str
    parameters: list[Value | list[Value]]


def select_rows(plan: Plan, offset: int = 0, count: int | None = None) -> Statement:
    """The plan's rows, or a window on them. The order is always total, so pages never overlap."""
    writer = _Writer(plan)
    if plan.limit is not None:
        left = max(plan.limit - offset, 0)
        count = left if count is None else min(count, left)
    where = writer.where()
    if count is None and not offset:
        columns, order = writer.columns(), writer.order()
        return writer.statement(f"SELECT {columns} FROM {writer.tables()}{where} ORDER BY {order}")
    # Sort only ids and sort keys. Other columns and URL strings are joined on after the limit.
    order = writer.order()
    window = f"LIMIT {'ALL' if count is None else int(count)} OFFSET {int(offset)}"
    chosen = f"SELECT {_ROW}.{KEY} FROM {writer.tables()}{where} ORDER BY {order} {window}"
    writer.forget_joins()
    columns, order = writer.columns(), writer.order()
    return writer.statement(
        f"SELECT {columns} FROM {writer.tables()} WHERE {_ROW}.{KEY} IN ({chosen}) ORDER BY {order}"
    )


def count_rows(plan: Plan, by: Sequence[Field] = ()) -> Statement:
    """The number of rows that pass the filter, for each combination of the values of `by`."""
    writer = _Writer(plan)
    where = writer.where()
    columns = "".join(f"{writer.joined(field)}, " for field in by)
    return writer.statement(f"SELECT {columns}count(*) FROM {writer.tables()}{where} GROUP BY ALL")


def _name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


class _Writer:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._parameters: list[Value | list[Value]] = []
        self._joins: dict[Relation, str] = {}

    def statement(self, sql: str) -> Statement:
        return Statement(sql, self._parameters)

    def tables(self) -> str:
        """The dataset, with the joins that the parts written so far need."""
        joins = (
            f" LEFT JOIN {_name(relation.table)} AS {alias} ON {alias}.{KEY} = {_ROW}.{_name(relation.foreign_key)}"
            for relation, alias in self._joins.items()
        )
        return f"{_name(self._plan.dataset.name)} AS {_ROW}" + "".join(joins)

    def forget_joins(self) -> None:
        self._joins.clear()

    def joined(self, field: Field) -> str:
        if (relation := field.relation) is None:
            return f"{_ROW}.{_name(field.column)}"
        alias = self._joins.setdefault(relation, _name(f"{relation.table}_by_{relation.foreign_key}"))
        return f"{alias}.{_name(field.column)}"

    def columns(self) -> str:
        return ", ".join(f"{self.joined(field)} AS {_name(name)}" for name, field in self._plan.columns)

    def order(self) -> str:
        keys = (
            (f"{_ROW}.{_name(field.sorts_as)}" if field.sorts_as else self.joined(field))
            + (" DESC NULLS LAST" if descending else " NULLS LAST")
            for field, descending in self._plan.order
        )
        return ", ".join((*keys, f"{_ROW}.{KEY}"))

    def where(self) -> str:
        return f" WHERE {self._predicate(self._plan.predicate)}" if self._plan.predicate else ""

    def _predicate(self, predicate: Predicate, within: Relation | None = None) -> str:
        """SQL that is true for the rows that pass. For the others it is false or NULL."""
        if within is None and (relation := _sole_relation(predicate)):
            # The test runs once for each row of the other table, not once for each of ours.
            test = self._predicate(predicate, within=relation)
            return f"{_ROW}.{_name(relation.foreign_key)} IN (SELECT {KEY} FROM {_name(relation.table)} WHERE {test})"
        match predicate:
            case Comparison():
                return self._comparison(predicate, within)
            case Complement(negated):
                return f"({self._predicate(negated)}) IS NOT TRUE"
            case Junction(keyword, predicates):
                parts = predicates if within else _grouped_by_relation(predicate)
                return "(" + f" {keyword} ".join([self._predicate(part, within) for part in parts]) + ")"

    def _comparison(self, comparison: Comparison, within: Relation | None) -> str:
        field, operator = comparison.field, comparison.operator
        column = _name(field.column) if within else self.joined(field)
        if field.is_list and operator.takes == "nothing":
            return f"len({column}) > 0"
        operands = self._operands(comparison)
        subject = "item" if field.is_list else column
        if comparison.decoded:
            subject = f"coalesce(try(url_decode({subject})), {subject})"
        if any(type(operand) is date for operand in comparison.operands):
            subject = f"CAST({subject} AS DATE)"
        if not field.is_list:
            return operator.sql.format(*operands, field=subject)
        test = OPERATORS[operator.opposite_of or operator.name].sql.format(*operands, field=subject)
        passing = f"len([item FOR item IN {column} IF {test}])"
        if operator.takes == "list" and len(comparison.operands) > _SHORT_LIST:
            passing = f"(SELECT count(*) FROM unnest({column}) AS items(item) WHERE {test})"
        if operator.opposite_of is None:
            return f"{passing} > 0"
        present = f" AND {operands[0]} IS NOT NULL" if isinstance(comparison.operands[0], Field) else ""
        return f"(len({column}) > 0{present} AND {passing} = 0)"

    def _operands(self, comparison: Comparison) -> list[str]:
        values = [operand for operand in comparison.operands if not isinstance(operand, Field)]
        if comparison.operator.takes != "list":
            return [self.joined(item) if isinstance(item, Field) else self._bind(item) for item in comparison.operands]
        if len(values) > _SHORT_LIST:
            return [f"SELECT unnest({self._bind(values)})"]
        return [", ".join(map(self._bind, values))]

    def _bind(self, value: Value | list[Value]) -> str:
        self._parameters.append(value)
        return f"${len(self._parameters)}"


def _sole_relation(predicate: Predicate) -> Relation | None:
    """The related table that alone decides the predicate.

    Never for a complement, which also holds where there is no related row.
    """
    match predicate:
        case Comparison(field, _, operands) if not any(isinstance(operand, Field) for operand in operands):
            return field.relation
        case Junction(_, (first, *others)):
            relation = _sole_relation(first)
            return relation if relation and all(_sole_relation(other) == relation for other in others) else None
    return None


def _grouped_by_relation(junction: Junction) -> list[Predicate]:
    """The junction's parts, with those on one related table gathered, so that it is read once."""
    groups: defaultdict[Relation | None, list[Predicate]] = defaultdict(list)
    for predicate in junction.predicates:
        groups[_sole_relation(predicate)].append(predicate)
    own = groups.pop(None, [])
    return [*own, *(Junction(junction.keyword, tuple(parts)) for parts in groups.values())]
