"""The tables of operators and aggregates. They drive the check, the SQL, completion and the docs."""

from dataclasses import dataclass
from typing import Literal

from oql.catalogue import Type

Takes = Literal["nothing", "one", "two", "list"]
Reads = Literal["whole", "start", "part", "pattern"]

_ANY = frozenset(Type)
_ORDERED = frozenset((Type.NUMBER, Type.TIME, Type.TEXT))
_TEXT = frozenset((Type.TEXT,))
_SIGNS = {"<": "is less than", "<=": "is at most", ">": "is more than", ">=": "is at least"}


@dataclass(frozen=True)
class Operator:
    name: str
    label: str
    takes: Takes
    types: frozenset[Type]
    sql: str
    """This is a template for a test of `{field}` against `{0}` and `{1}`."""
    reads: Reads = "part"
    """This says what part of the field a typed value stands for, which decides how a URL is normalised."""
    opposite_of: str | None = None
    """This is set when the test is that the field has a value, and that other operator does not hold."""


def _text_tests(name: str, label: str, function: str, reads: Reads) -> tuple[Operator, Operator]:
    return (
        Operator(name, label, "one", _TEXT, f"{function}({{field}}, {{0}})", reads),
        Operator(f"i{name}", f"{label} (any case)", "one", _TEXT, f"{function}(lower({{field}}), lower({{0}}))", reads),
    )


OPERATORS = {
    operator.name: operator
    for operator in (
        Operator("=", "is", "one", _ANY, "{field} = {0}", "whole"),
        Operator("!=", "is not", "one", _ANY, "{field} <> {0}", "whole", opposite_of="="),
        *(Operator(sign, label, "one", _ORDERED, f"{{field}} {sign} {{0}}") for sign, label in _SIGNS.items()),
        Operator("in", "is one of", "list", _ANY, "{field} IN ({0})", "whole"),
        Operator("not in", "is none of", "list", _ANY, "{field} NOT IN ({0})", "whole", opposite_of="in"),
        Operator("between", "is between", "two", _ORDERED, "{field} BETWEEN {0} AND {1}"),
        Operator("iequals", "is (any case)", "one", _TEXT, "lower({field}) = lower({0})", "whole"),
        *_text_tests("contains", "contains", "contains", "part"),
        *_text_tests("startswith", "starts with", "starts_with", "start"),
        *_text_tests("endswith", "ends with", "ends_with", "part"),
        Operator("matches", "matches regex", "one", _TEXT, "regexp_matches({field}, {0})", "pattern"),
        Operator("imatches", "matches regex (any case)", "one", _TEXT, "regexp_matches({field}, {0}, 'i')", "pattern"),
        Operator("is present", "has a value", "nothing", _ANY, "{field} IS NOT NULL"),
        Operator("is missing", "has no value", "nothing", _ANY, "{field} IS NULL"),
    )
}


@dataclass(frozen=True)
class Function:
    name: str
    label: str
    """This stands before its field's label."""
    types: frozenset[Type]
    """Its field can have these types. There are none if it takes no field."""
    sql: str
    gives: Literal["count", "decimal", "same"]
    ignores_repeats: bool = False


_NUMBER = frozenset((Type.NUMBER,))
AGGREGATES = {
    function.name: function
    for function in (
        Function("count", "Count", frozenset(), "count(*)", "count"),
        Function("count_distinct", "Distinct", _ANY, "count(DISTINCT {0})", "count", ignores_repeats=True),
        Function("sum", "Sum of", _NUMBER, "sum({0})", "same"),
        Function("avg", "Average", _NUMBER, "avg({0})", "decimal"),
        Function("min", "Lowest", _ORDERED, "min({0})", "same", ignores_repeats=True),
        Function("max", "Highest", _ORDERED, "max({0})", "same", ignores_repeats=True),
        Function("median", "Median", _NUMBER, "median({0})", "decimal"),
    )
}
