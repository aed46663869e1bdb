"""A checked plan as a DuckDB statement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from oql.catalogue import KEY, SIZE, Dataset, Field
from oql.expressions import ROW, Parameter, Statement, Writer, identifier
from oql.plan import Aggregate, Comparison, Grouping, Junction, Plan, Predicate, RelatedCount
from oql.windows import Window


def select_rows(plan: Plan, window: Window = Window(), ids: range | None = None) -> Statement:
    """The plan's rows, a window on them, or those with some ids. The order is total, so windows never overlap."""
    parameters: list[Parameter] = []
    return Statement(_select(plan, parameters, window, ids), parameters)


def count_rows(plan: Plan) -> Statement:
    """The number of rows or groups that the plan gives."""
    parameters: list[Parameter] = []
    return Statement(_count(plan, parameters), parameters)


def count_by(dataset: Dataset, predicate: Predicate | None, fields: Sequence[Field]) -> Statement:
    """The number of rows that pass, for each combination of the fields' values."""
    parameters: list[Parameter] = []
    writer = Writer(identifier(dataset.name), parameters, dataset.tallies)
    columns, rows = ", ".join(map(writer.value, fields)), writer.rows_passing(predicate)
    return Statement(f"SELECT {columns}, {writer.count}{rows} GROUP BY ALL", parameters)


def matching_ids(dataset: str, predicate: Predicate) -> Statement:
    parameters: list[Parameter] = []
    return Statement(f"SELECT {ROW}.{KEY}{Writer(identifier(dataset), parameters).rows_passing(predicate)}", parameters)


def first_match(
    dataset: str, column: str, cases: Sequence[tuple[str, Predicate | None]], otherwise: str, is_standalone: bool
) -> Statement:
    """Each row's id, and the label of the first case that it passes."""
    parameters: list[Parameter] = []
    writer = Writer(identifier(dataset), None if is_standalone else parameters)
    whens = "".join(
        f"\n  WHEN {writer.test(test) if test else 'true'} THEN {writer.bind(label)}" for label, test in cases
    )
    label = f"CASE{whens}\n  ELSE {writer.bind(otherwise)} END"
    return Statement(f"SELECT {ROW}.{KEY}, {label} AS {identifier(column)}{writer.rows([])}", parameters)


def standalone(plan: Plan, only_count: bool = False) -> str:
    """SQL to show to people, with the values and the column names written in."""
    return _count(plan, None) if only_count else _select(plan, None, Window())


def _select(plan: Plan, parameters: list[Parameter] | None, window: Window, ids: range | None = None) -> str:
    window = window.within(plan.limit)
    writer = Writer(_source(plan, parameters), parameters)
    tests = [writer.test(plan.predicate)] if plan.predicate else []
    if parameters is not None and not plan.grouping:
        tests += _shortcuts(plan.dataset, plan.predicate, parameters)
    if ids is not None:
        tests.append(f"{ROW}.{KEY} >= {ids.start} AND {ROW}.{KEY} < {ids.stop}")
    fields = [field for _, field in plan.columns] + [field for field, _ in plan.order]
    has_counts = any(isinstance(field, RelatedCount) for field in fields)
    if window.sql and not (plan.grouping or has_counts or window.is_most_of_many):
        # Sort only ids and sort keys. Other columns and URL strings are joined on after the limit.
        from_end = window.from_end()
        order = _order(plan, writer, is_reversed=from_end is not None)
        chosen = f"SELECT {ROW}.{KEY}{writer.rows(tests)}{order}{(from_end or window).sql}"
        # This limit cuts nothing. It tells DuckDB that the rows are few, so that it looks up only their URLs.
        hint = "" if parameters is None else Window(0, window.length).sql
        rows = f"(FROM {_source(plan, parameters)} WHERE {KEY} IN ({chosen}){hint})"
        writer, window, tests = Writer(rows, parameters), Window(), []
    # Typed names stay out of the SQL that we run.
    names = plan.names if parameters is None else [f"column_{number}" for number in range(len(plan.columns))]
    columns = ", ".join(
        f"{writer.value(field)} AS {identifier(name)}" for name, (_, field) in zip(names, plan.columns, strict=True)
    )
    order = _order(plan, writer)
    return f"SELECT {columns}{writer.rows(tests)}{order}{window.sql}"


def _shortcuts(dataset: Dataset, predicate: Predicate | None, parameters: list[Parameter]) -> Iterator[str]:
    """Tests that every row which passes the predicate passes too, and that rule out most others sooner."""
    match predicate:
        case Junction(keyword, parts) if keyword == "AND" or len(parts) == 1:
            for part in parts:
                yield from _shortcuts(dataset, part, parameters)
        case Comparison(field, operator, operands) if operands and not (field.relation or operator.opposite_of):
            for tally in dataset.tallies:
                slow, quick = tally.shortcut or ("", "")
                if slow and field.column == slow and not any(isinstance(item, Field) for item in operands):
                    writer = Writer(identifier(tally.table), parameters)
                    yield f"{writer.column(quick)} IN (SELECT {writer.column(quick)}{writer.rows_passing(predicate)})"


def _count(plan: Plan, parameters: list[Parameter] | None) -> str:
    if plan.grouping and plan.grouping.keys and not plan.predicate:
        # The aggregates can't change the number of groups, and without them a tally may do.
        plan = replace(plan, grouping=replace(plan.grouping, aggregates=()))
    writer = Writer(_source(plan, parameters), parameters, () if plan.grouping else plan.dataset.tallies)
    rows = writer.rows_passing(plan.predicate)
    return f"SELECT {writer.count if plan.limit is None else f'least({writer.count}, {int(plan.limit)})'}{rows}"


def _order(plan: Plan, writer: Writer, is_reversed: bool = False) -> str:
    nulls = "NULLS FIRST" if is_reversed else "NULLS LAST"
    keys = [f"{writer.stand_in(field)}{' DESC' * (descends != is_reversed)} {nulls}" for field, descends in plan.order]
    unique = [name for name, _ in plan.grouping.keys] if plan.grouping else [KEY]
    keys += [f"{ROW}.{identifier(name)}{' DESC' * is_reversed}" for name in unique]
    return f"\nORDER BY {', '.join(keys)}" if keys else ""


def _source(plan: Plan, parameters: list[Parameter] | None) -> str:
    return f"({_groups(plan.dataset, plan.grouping, parameters)})" if plan.grouping else identifier(plan.dataset.name)


def _groups(dataset: Dataset, grouping: Grouping, parameters: list[Parameter] | None) -> str:
    only_counts = all(item.argument is None or item.function.ignores_repeats for _, item in grouping.aggregates)
    writer = Writer(identifier(dataset.name), parameters, dataset.tallies if only_counts else ())
    predicate, inputs = grouping.predicate, []
    if only_counts and parameters is not None and (foreign_key := _sole_foreign_key(grouping)):
        # Counted before the join, which then has a row for each page and not for each link.
        writer, predicate = writer.tallied_by(foreign_key, predicate), None
    for name, key in grouping.keys:
        value = writer.stand_in(key) if key.relation else writer.value(key)
        # A row is in the group of each of its list's values, or of the missing value if it has none.
        value = f"unnest(if(len({value}) > 0, list_distinct({value}), [NULL]))" if key.is_list else value
        inputs.append(f"{value} AS {identifier(name)}")
    for name, aggregate in grouping.aggregates:
        if argument := aggregate.argument:
            value = writer.stand_in(argument) if aggregate.function.gives == "count" else writer.value(argument)
            inputs.append(f"{value} AS {identifier(name + '_of')}")
    rows = writer.rows_passing(predicate)
    inputs.append(f"{ROW}.{SIZE}" if writer.is_tallied else "1 AS one")
    outputs = [identifier(name) for name, _ in grouping.keys] + [
        f"{_aggregate(item, identifier(name + '_of')) if item.argument else writer.count} AS {identifier(name)}"
        for name, item in grouping.aggregates
    ]
    return f"SELECT {', '.join(outputs)} FROM (SELECT {', '.join(inputs)}{rows}) AS {ROW}\nGROUP BY ALL"


def _sole_foreign_key(grouping: Grouping) -> str | None:
    """The one column that leads to all that the groups are made of, if that takes a join."""
    fields = [key for _, key in grouping.keys] + [item.argument for _, item in grouping.aggregates if item.argument]
    keys = {field.relation.foreign_key if field.relation else KEY for field in fields}
    return keys.pop() if len(keys) == 1 and KEY not in keys and not all(field.sorts_as for field in fields) else None


def _aggregate(aggregate: Aggregate, column: str) -> str:
    sql = aggregate.function.sql.format(column)
    # DuckDB's sum is a 128-bit integer, which other tools read as a decimal.
    return f"CAST({sql} AS BIGINT)" if aggregate.is_integer else sql
