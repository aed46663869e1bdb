"""Translates a plan's fields and predicates into expressions of the tree."""

from datetime import date

from oql import tree
from oql.catalogue import KEY, Field, Relation
from oql.operators import AGGREGATES, OPERATORS, Operator
from oql.plan import Aggregate, Comparison, Complement, Junction, Predicate, RelatedCount
from oql.tree import ROW_COUNT, Column, Constant, Expression, Formula, Join, JoinedColumn, Output, Select, Table

# Up to here a list is spelled out, which lets Parquet skip row groups. Past it, it is joined.
_SHORT_LIST = 20


def value_of(field: Field) -> Expression:
    if isinstance(field, RelatedCount):
        return _related_count(field)
    return _related_column(field.relation, field.column) if field.relation else Column(field.column)


def sort_value_of(field: Field) -> Expression:
    """Give what to sort, group or count by in the field's place, which for a URL is its id."""
    return Column(field.sorts_as) if field.sorts_as else value_of(field)


def group_key_of(field: Field) -> Expression:
    value = sort_value_of(field) if field.relation else value_of(field)
    # A row is in the group of each of its list's values, or of the missing value if it has none.
    return Formula("unnest(if(len({0}) > 0, list_distinct({0}), [NULL]))", (value,)) if field.is_list else value


def aggregate_of(aggregate: Aggregate) -> Expression:
    if aggregate.argument is None:
        return ROW_COUNT
    if aggregate.function.gives == "count":
        return tree.Aggregate(aggregate.function, (sort_value_of(aggregate.argument),))
    result = tree.Aggregate(aggregate.function, (value_of(aggregate.argument),))
    # DuckDB's sum is a 128-bit integer, which other tools read as a decimal.
    return Formula("CAST({0} AS BIGINT)", (result,)) if aggregate.is_integer else result


def tests_of(predicate: Predicate | None) -> tuple[Expression, ...]:
    """Split the predicate into tests that must all hold."""
    match predicate:
        case None:
            return ()
        case Junction(keyword, parts) if keyword == "AND" or len(parts) == 1:
            return tuple([test for part in parts for test in tests_of(part)])
    return (condition_of(predicate),)


def condition_of(predicate: Predicate) -> Expression:
    """The result is true for the rows that pass. For the others it is false or NULL."""
    match predicate:
        case Comparison():
            return _comparison(predicate)
        case Complement(negated):
            return Formula("({0}) IS NOT TRUE", (condition_of(negated),))
        case Junction(keyword, parts):
            return tree.Junction(keyword, tuple([condition_of(part) for part in parts]))


def _related_column(relation: Relation, name: str) -> JoinedColumn:
    table, foreign_key = relation.table, relation.foreign_key
    return JoinedColumn(Join(f"{table} by {foreign_key}", Table(table), foreign_key), name)


def _related_count(count: RelatedCount) -> Expression:
    counter = count.counter
    owner: Expression = Column(counter.foreign_key)
    if forwarding := counter.forwarding:
        owner = _related_column(Relation(forwarding.table, counter.foreign_key), forwarding.column)
    total = tree.Aggregate(AGGREGATES["count_distinct"], (Column(counter.distinct),)) if counter.distinct else ROW_COUNT
    counts = Select(
        Table(counter.dataset, counter.tallies),
        (Output(KEY, owner), Output("total", total)),
        tests_of(count.predicate),
        is_grouped=True,
    )
    value = Formula("coalesce({0}, 0)", (JoinedColumn(Join(count.name, counts, KEY), "total"),))
    return Formula("if({0} IS NULL, NULL, {1})", (Column(counter.known_if), value)) if counter.known_if else value


def _comparison(comparison: Comparison) -> tree.Comparison:
    """The field is part `{0}` of the result, and the operands follow it."""
    field, operator = comparison.field, comparison.operator
    template = _test_of_list(comparison) if field.is_list else _test_of_value(comparison, operator, "{0}")
    return tree.Comparison(template, (value_of(field), *_operands(comparison)), operator=operator)


def _operands(comparison: Comparison) -> list[Expression]:
    if _has_long_list(comparison):
        return [Constant([item for item in comparison.operands if not isinstance(item, Field)])]
    return [value_of(item) if isinstance(item, Field) else Constant(item) for item in comparison.operands]


def _has_long_list(comparison: Comparison) -> bool:
    return len(comparison.operands) > _SHORT_LIST


def _test_of_value(comparison: Comparison, operator: Operator, subject: str) -> str:
    if comparison.decoded:
        subject = f"coalesce(try(url_decode({subject})), {subject})"
    if any(type(operand) is date for operand in comparison.operands):
        subject = f"CAST({subject} AS DATE)"
    if _has_long_list(comparison):
        return operator.sql.format("SELECT unnest({1})", field=subject)
    operands = [f"{{{number}}}" for number, _ in enumerate(comparison.operands, 1)]
    return operator.sql.format(*([", ".join(operands)] if operator.takes == "list" else operands), field=subject)


def _test_of_list(comparison: Comparison) -> str:
    """A list passes if one of its items does. It passes `!=` and `not in` if it has items and none is equal."""
    operator = comparison.operator
    if operator.takes == "nothing":
        return "len({0}) > 0"
    test = _test_of_value(comparison, OPERATORS[operator.opposite_of or operator.name], "item")
    # DuckDB allows no subquery in a list comprehension.
    passing = (
        f"(SELECT count(*) FROM unnest({{0}}) AS items(item) WHERE {test})"
        if _has_long_list(comparison)
        else f"len([item FOR item IN {{0}} IF {test}])"
    )
    if operator.opposite_of is None:
        return f"{passing} > 0"
    present = " AND {1} IS NOT NULL" if isinstance(comparison.operands[0], Field) else ""
    return f"(len({{0}}) > 0{present} AND {passing} = 0)"
