"""A query that has passed the check: every name is a field, and every value has its field's type."""

from dataclasses import dataclass
from datetime import date, datetime

from oql.catalogue import Dataset, Field
from oql.operators import Operator

Value = str | int | float | bool | date | datetime


@dataclass(frozen=True)
class Comparison:
    field: Field
    operator: Operator
    operands: tuple[Value | Field, ...] = ()
    decoded: bool = False
    """Compare with the field's percent-escapes decoded."""


@dataclass(frozen=True)
class Complement:
    predicate: "Predicate"


@dataclass(frozen=True)
class Junction:
    keyword: str
    """AND or OR."""
    predicates: tuple["Predicate", ...]


Predicate = Comparison | Complement | Junction


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    predicate: Predicate | None
    columns: tuple[tuple[str, Field], ...]
    """Each with its name as the query spelled it."""
    order: tuple[tuple[Field, bool], ...]
    """Each with whether it descends."""
    limit: int | None
