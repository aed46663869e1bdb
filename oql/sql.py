"""A checked plan to DuckDB SQL. Values are bound parameters, and identifiers come from the catalogue."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from oql.catalogue import KEY, SIZE, Dataset, Field, Relation, Tally
from oql.operators import OPERATORS
from oql.plan import Aggregate, Comparison, Complement, Grouping, Junction, Plan, Predicate, RelatedCount, Value

_ROW = "t"
# Up to here a list is spelled out, which lets Parquet skip row groups. Past it, it is joined.
_SHORT_LIST = 20

Parameter = Value | list[Value]


class Statement(NamedTuple):
    sql: str
    parameters: list[Parameter]


def select_rows(
    plan: Plan, offset: int = 0, count: int | None = None, ids: range | None = None, total: int | None = None
) -> Statement:
    """The plan's rows, a window on them, or those with some ids. The order is total, so windows never overlap.

    Given the number of rows, a window near their end is found from there.
    """
    parameters: list[Parameter] = []
    return Statement(_select(plan, parameters, offset, count, ids, total), parameters)


def count_rows(plan: Plan) -> Statement:
    """The number of rows or groups that the plan gives."""
    parameters: list[Parameter] = []
    return Statement(_count(plan, parameters), parameters)


def count_by(dataset: Dataset, predicate: Predicate | None, fields: Sequence[Field]) -> Statement:
    """The number of rows that pass, for each combination of the fields' values."""
    parameters: list[Parameter] = []
    writer = _Writer(_name(dataset.name), parameters, dataset.tallies)
    columns, rows = ", ".join(map(writer.value, fields)), writer.rows_passing(predicate)
    return Statement(f"SELECT {columns}, {writer.count}{rows} GROUP BY ALL", parameters)


def matching_ids(dataset: str, predicate: Predicate) -> Statement:
    parameters: list[Parameter] = []
    return Statement(f"SELECT {_ROW}.{KEY}{_Writer(_name(dataset), parameters).rows_passing(predicate)}", parameters)


def first_match(
    dataset: str, column: str, cases: Sequence[tuple[str, Predicate | None]], otherwise: str, is_standalone: bool
) -> Statement:
    """Each row's id, and the label of the first case that it passes."""
    parameters: list[Parameter] = []
    writer = _Writer(_name(dataset), None if is_standalone else parameters)
    whens = "".join(
        f"\n  WHEN {writer.test(test) if test else 'true'} THEN {writer.bind(label)}" for label, test in cases
    )
    label = f"CASE{whens}\n  ELSE {writer.bind(otherwise)} END"
    return Statement(f"SELECT {_ROW}.{KEY}, {label} AS {_name(column)}{writer.rows([])}", parameters)


def standalone(plan: Plan, only_count: bool = False) -> str:
    """SQL to show to people, with the values and the column names written in."""
    return _count(plan, None) if only_count else _select(plan, None, 0, None, None, None)


def literal(value: Parameter) -> str:
    match value:
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case str():
            return "'" + value.replace("'", "''") + "'"
        case date():
            return f"{'TIMESTAMP' if isinstance(value, datetime) else 'DATE'} '{value}'"
        case float():
            return f"'{value!r}'::DOUBLE"
    return str(value).lower()


def _select(
    plan: Plan, parameters: list[Parameter] | None, offset: int, count: int | None, ids: range | None, total: int | None
) -> str:
    if plan.limit is not None:
        left = max(plan.limit - offset, 0)
        count = left if count is None else min(count, left)
    window = _window(offset, count)
    writer = _Writer(_source(plan, parameters), parameters)
    tests = [writer.test(plan.predicate)] if plan.predicate else []
    if ids is not None:
        tests.append(f"{_ROW}.{KEY} >= {ids.start} AND {_ROW}.{KEY} < {ids.stop}")
    fields = [field for _, field in plan.columns] + [field for field, _ in plan.order]
    if window and not (plan.grouping or any(isinstance(field, RelatedCount) for field in fields)):
        # Sort only ids and sort keys. Other columns and URL strings are joined on after the limit.
        if total is not None and count is not None and plan.limit is None and total / 2 < offset < total:
            order = _order(plan, writer, is_reversed=True)
            window = _window(max(total - offset - count, 0), min(count, total - offset))
        else:
            order = _order(plan, writer)
        tests = [f"{_ROW}.{KEY} IN (SELECT {_ROW}.{KEY}{writer.rows(tests)}{order}{window})"]
        writer, window = _Writer(_source(plan, parameters), parameters), ""
    # Typed names stay out of the SQL that we run.
    names = plan.names if parameters is None else [f"column_{number}" for number in range(len(plan.columns))]
    columns = ", ".join(
        f"{writer.value(field)} AS {_name(name)}" for name, (_, field) in zip(names, plan.columns, strict=True)
    )
    order = _order(plan, writer)
    return f"SELECT {columns}{writer.rows(tests)}{order}{window}"


def _count(plan: Plan, parameters: list[Parameter] | None) -> str:
    writer = _Writer(_source(plan, parameters), parameters, () if plan.grouping else plan.dataset.tallies)
    rows = writer.rows_passing(plan.predicate)
    return f"SELECT {writer.count if plan.limit is None else f'least({writer.count}, {int(plan.limit)})'}{rows}"


def _window(offset: int, count: int | None) -> str:
    is_whole = count is None and not offset
    return "" if is_whole else f"\nLIMIT {'ALL' if count is None else int(count)} OFFSET {int(offset)}"


def _order(plan: Plan, writer: "_Writer", is_reversed: bool = False) -> str:
    nulls = "NULLS FIRST" if is_reversed else "NULLS LAST"
    keys = [f"{writer.stand_in(field)}{' DESC' * (descends != is_reversed)} {nulls}" for field, descends in plan.order]
    unique = [name for name, _ in plan.grouping.keys] if plan.grouping else [KEY]
    keys += [f"{_ROW}.{_name(name)}{' DESC' * is_reversed}" for name in unique]
    return f"\nORDER BY {', '.join(keys)}" if keys else ""


def _source(plan: Plan, parameters: list[Parameter] | None) -> str:
    return f"({_groups(plan.dataset, plan.grouping, parameters)})" if plan.grouping else _name(plan.dataset.name)


def _groups(dataset: Dataset, grouping: Grouping, parameters: list[Parameter] | None) -> str:
    only_counts = all(item.argument is None or item.function.ignores_repeats for _, item in grouping.aggregates)
    writer = _Writer(_name(dataset.name), parameters, dataset.tallies if only_counts else ())
    predicate, inputs = grouping.predicate, []
    if only_counts and parameters is not None and (foreign_key := _sole_foreign_key(grouping)):
        # Counted before the join, which then has a row for each page and not for each link.
        writer, predicate = writer.tallied_by(foreign_key, predicate), None
    for name, key in grouping.keys:
        value = writer.stand_in(key) if key.relation else writer.value(key)
        # A row is in the group of each of its list's values, or of the missing value if it has none.
        value = f"unnest(if(len({value}) > 0, list_distinct({value}), [NULL]))" if key.is_list else value
        inputs.append(f"{value} AS {_name(name)}")
    for name, aggregate in grouping.aggregates:
        if argument := aggregate.argument:
            value = writer.stand_in(argument) if aggregate.function.gives == "count" else writer.value(argument)
            inputs.append(f"{value} AS {_name(name + '_of')}")
    rows = writer.rows_passing(predicate)
    inputs.append(f"{_ROW}.{SIZE}" if writer.is_tallied else "1 AS one")
    outputs = [_name(name) for name, _ in grouping.keys] + [
        f"{_aggregate(item, _name(name + '_of')) if item.argument else writer.count} AS {_name(name)}"
        for name, item in grouping.aggregates
    ]
    return f"SELECT {', '.join(outputs)} FROM (SELECT {', '.join(inputs)}{rows}) AS {_ROW}\nGROUP BY ALL"


def _sole_foreign_key(grouping: Grouping) -> str | None:
    """The one column that leads to all that the groups are made of, if that takes a join."""
    fields = [key for _, key in grouping.keys] + [item.argument for _, item in grouping.aggregates if item.argument]
    keys = {field.relation.foreign_key if field.relation else KEY for field in fields}
    return keys.pop() if len(keys) == 1 and KEY not in keys and not all(field.sorts_as for field in fields) else None


def _aggregate(aggregate: Aggregate, column: str) -> str:
    sql = aggregate.function.sql.format(column)
    # DuckDB's sum is a 128-bit integer, which other tools read as a decimal.
    return f"CAST({sql} AS BIGINT)" if aggregate.is_integer else sql


def _name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


class _Writer:
    """Writes expressions on the rows of one table, and joins on whatever they turn out to need."""

    def __init__(self, table: str, parameters: list[Parameter] | None, tallies: Sequence[Tally] = ()) -> None:
        """Give `tallies` only if the rows are to be counted."""
        self._table, self._parameters = table, parameters
        # People are shown the plain table.
        self._tallies = [] if parameters is None else [(_name(tally.table), tally.columns) for tally in tallies]
        self._aliases: dict[Relation | RelatedCount, str] = {}
        self._joins = ""

    def rows(self, tests: Sequence[str]) -> str:
        """FROM and WHERE. Call it once every expression is written."""
        table = self._tallies[0][0] if self._tallies else self._table
        return f"\nFROM {table} AS {_ROW}{self._joins}" + (f"\nWHERE {' AND '.join(tests)}" if tests else "")

    def tallied_by(self, name: str, predicate: Predicate | None) -> "_Writer":
        """A writer on the rows that pass, counted by this column."""
        column, rows = self.column(name), self.rows_passing(predicate)
        writer = _Writer("", self._parameters)
        writer._tallies = [(f"(SELECT {column}, {self.count} AS {SIZE}{rows} GROUP BY ALL)", frozenset((name,)))]
        return writer

    @property
    def is_tallied(self) -> bool:
        return bool(self._tallies)

    @property
    def count(self) -> str:
        """Like `rows`, it depends on every expression."""
        return f"CAST(coalesce(sum({_ROW}.{SIZE}), 0) AS BIGINT)" if self.is_tallied else "count(*)"

    def column(self, name: str) -> str:
        self._tallies = [(table, columns) for table, columns in self._tallies if name in columns]
        return f"{_ROW}.{_name(name)}"

    def rows_passing(self, predicate: Predicate | None) -> str:
        return self.rows([self.test(predicate)] if predicate else [])

    def value(self, field: Field) -> str:
        if isinstance(field, RelatedCount):
            count, known_if = f"coalesce({self._join(field)}.total, 0)", field.counter.known_if
            return f"if({self.column(known_if)} IS NULL, NULL, {count})" if known_if else count
        return f"{self._join(field.relation)}.{_name(field.column)}" if field.relation else self.column(field.column)

    def stand_in(self, field: Field) -> str:
        """What to sort, group or count by in the field's place."""
        return self.column(field.sorts_as) if field.sorts_as else self.value(field)

    def _join(self, other: Relation | RelatedCount) -> str:
        if other not in self._aliases:
            alias = self._aliases[other] = f"j{len(self._aliases) + 1}"
            table, key = (
                (_name(other.table), other.foreign_key) if isinstance(other, Relation) else (self._counts(other), KEY)
            )
            self._joins += f"\nLEFT JOIN {table} AS {alias} ON {alias}.{KEY} = {self.column(key)}"
        return self._aliases[other]

    def _counts(self, count: RelatedCount) -> str:
        counter = count.counter
        writer = _Writer(_name(counter.dataset), self._parameters, counter.tallies)
        owner, tests = writer.column(counter.foreign_key), [writer.test(count.predicate)]
        if forwarding := counter.forwarding:
            owner = f"{writer._join(Relation(forwarding.table, counter.foreign_key))}.{_name(forwarding.column)}"
            tests.append(f"{writer.column(forwarding.except_from)} <> {owner}")
        total = f"count(DISTINCT {writer.column(counter.distinct)})" if counter.distinct else writer.count
        return f"(SELECT {owner} AS {KEY}, {total} AS total{writer.rows(tests)}\nGROUP BY ALL)"

    def test(self, predicate: Predicate, within: Relation | None = None) -> str:
        """SQL that is true for the rows that pass. For the others it is false or NULL."""
        if within is None and (relation := _sole_relation(predicate)):
            # The test runs once for each row of the other table, not once for each of ours.
            test = self.test(predicate, within=relation)
            return f"{self.column(relation.foreign_key)} IN (SELECT {KEY} FROM {_name(relation.table)} WHERE {test})"
        match predicate:
            case Comparison():
                return self._comparison(predicate, within)
            case Complement(negated):
                return f"({self.test(negated)}) IS NOT TRUE"
            case Junction(keyword, predicates):
                parts = predicates if within else _grouped_by_relation(predicate)
                return "(" + f" {keyword} ".join([self.test(part, within) for part in parts]) + ")"

    def _comparison(self, comparison: Comparison, within: Relation | None) -> str:
        field, operator = comparison.field, comparison.operator
        column = _name(field.column) if within else self.value(field)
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
            return [self.value(item) if isinstance(item, Field) else self.bind(item) for item in comparison.operands]
        if len(values) > _SHORT_LIST:
            return [f"SELECT unnest({self.bind(values)})"]
        return [", ".join(map(self.bind, values))]

    def bind(self, value: Parameter) -> str:
        if self._parameters is None:
            return literal(value)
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
