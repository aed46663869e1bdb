"""A query that has passed the check: every name is a field, and every value has its field's type."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime

from oql.ast import Term
from oql.catalogue import Counter, Dataset, Field
from oql.operators import Function, Operator

Value = str | int | float | bool | date | datetime


@dataclass(frozen=True)
class Comparison:
    field: Field
    operator: Operator
    operands: tuple[Value | Field, ...] = ()
    decoded: bool = False
    """If this is true, the field's percent-escapes are decoded before it is compared."""


@dataclass(frozen=True)
class Complement:
    predicate: "Predicate"


@dataclass(frozen=True)
class Junction:
    keyword: str
    """This is AND or OR."""
    predicates: tuple["Predicate", ...]


Predicate = Comparison | Complement | Junction


def comparisons(predicate: Predicate | None) -> Iterator[Comparison]:
    """Give the tests in the order in which they were written."""
    waiting = [predicate]
    while waiting:
        match waiting.pop():
            case Comparison() as comparison:
                yield comparison
            case Complement(negated):
                waiting.append(negated)
            case Junction(_, predicates):
                waiting += reversed(predicates)


def compared_fields(predicate: Predicate | None) -> Iterator[Field]:
    for comparison in comparisons(predicate):
        yield from (item for item in (comparison.field, *comparison.operands) if isinstance(item, Field))


@dataclass(frozen=True, kw_only=True)
class RelatedCount(Field):
    """This is a call such as `inlinks(FILTER)`, which stands wherever a field can."""

    counter: Counter
    predicate: Predicate


@dataclass(frozen=True, kw_only=True)
class Aggregate(Field):
    function: Function
    argument: Field | None


@dataclass(frozen=True)
class Grouping:
    """This makes a table of groups. The rest of the plan is then a plain query on that table."""

    predicate: Predicate | None
    keys: tuple[tuple[str, Field], ...]
    """Each key comes with the name of its column in that table."""
    aggregates: tuple[tuple[str, Aggregate], ...]


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    predicate: Predicate | None
    columns: tuple[tuple[str, Field], ...]
    """Each column comes with its name as the query spelled it."""
    terms: tuple[Term, ...]
    """This is what `order by` would call each column."""
    order: tuple[tuple[Field, bool], ...]
    """Each field comes with whether it descends."""
    limit: int | None
    grouping: Grouping | None = None

    @property
    def row_predicate(self) -> Predicate | None:
        """Give the filter on the dataset's rows, before any grouping."""
        return self.grouping.predicate if self.grouping else self.predicate

    def tested_fields(self) -> Iterator[Field]:
        """Give the fields that decide which rows there are, through counts of related rows too."""
        waiting = [self.row_predicate]
        while waiting:
            fields = list(compared_fields(waiting.pop()))
            waiting += [item.predicate for item in fields if isinstance(item, RelatedCount)]
            yield from fields

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.columns]


def with_filters(plan: Plan, on_rows: Predicate | None, on_groups: Predicate | None = None) -> Plan:
    if plan.grouping is None:
        return replace(plan, predicate=on_rows)
    return replace(plan, predicate=on_groups, grouping=replace(plan.grouping, predicate=on_rows))
