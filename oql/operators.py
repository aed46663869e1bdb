"""The tables of operators and aggregates. They drive the check, the SQL, completion and the docs."""

from dataclasses import dataclass
from typing import Literal

from oql.catalogue import Type

Takes = Literal["nothing", "one", "two", "list"]
Reads = Literal["whole", "start", "part", "pattern"]

_ANY = frozenset(Type)
_ORDERED = frozenset((Type.NUMBER, Type.TIME, Type.TEXT))
_TEXT = frozenset((Type.TEXT,))


@dataclass(frozen=True)
class Operator:
    name: str
    takes: Takes
    types: frozenset[Type]
    sql: str
    """A template for a test of `{field}` against `{0}` and `{1}`."""
    reads: Reads = "part"
    """What part of the field a typed value stands for, which decides how a URL is normalised."""
    opposite_of: str | None = None
    """Set when the test is: the field has a value, and that other operator does not hold."""


def _text_tests(name: str, function: str, reads: Reads) -> tuple[Operator, Operator]:
    return (
        Operator(name, "one", _TEXT, f"{function}({{field}}, {{0}})", reads),
        Operator(f"i{name}", "one", _TEXT, f"{function}(lower({{field}}), lower({{0}}))", reads),
    )


OPERATORS = {
    operator.name: operator
    for operator in (
        Operator("=", "one", _ANY, "{field} = {0}", "whole"),
        Operator("!=", "one", _ANY, "{field} <> {0}", "whole", opposite_of="="),
        *(Operator(sign, "one", _ORDERED, f"{{field}} {sign} {{0}}") for sign in ("<", "<=", ">", ">=")),
        Operator("in", "list", _ANY, "{field} IN ({0})", "whole"),
        Operator("not in", "list", _ANY, "{field} NOT IN ({0})", "whole", opposite_of="in"),
        Operator("between", "two", _ORDERED, "{field} BETWEEN {0} AND {1}"),
        Operator("iequals", "one", _TEXT, "lower({field}) = lower({0})", "whole"),
        *_text_tests("contains", "contains", "part"),
        *_text_tests("startswith", "starts_with", "start"),
        *_text_tests("endswith", "ends_with", "part"),
        Operator("matches", "one", _TEXT, "regexp_matches({field}, {0})", "pattern"),
        Operator("imatches", "one", _TEXT, "regexp_matches({field}, {0}, 'i')", "pattern"),
        Operator("is present", "nothing", _ANY, "{field} IS NOT NULL"),
        Operator("is missing", "nothing", _ANY, "{field} IS NULL"),
    )
}


@dataclass(frozen=True)
class Function:
    name: str
    types: frozenset[Type]
    """Those that its field can have. Empty if it takes no field."""
    sql: str
    gives: Literal["count", "decimal", "same"]


_NUMBER = frozenset((Type.NUMBER,))
AGGREGATES = {
    function.name: function
    for function in (
        Function("count", frozenset(), "count(*)", "count"),
        Function("count_distinct", _ANY, "count(DISTINCT {0})", "count"),
        Function("sum", _NUMBER, "sum({0})", "same"),
        Function("avg", _NUMBER, "avg({0})", "decimal"),
        Function("min", _ORDERED, "min({0})", "same"),
        Function("max", _ORDERED, "max({0})", "same"),
        Function("median", _NUMBER, "median({0})", "decimal"),
    )
}
