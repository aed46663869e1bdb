"""Checks a condition: each operator against its field's type, and each value against its field."""

import re
from collections.abc import Callable
from datetime import date
from typing import Protocol

from oql import ast
from oql.catalogue import Field, Type
from oql.errors import OqlError, either
from oql.operators import OPERATORS, Operator
from oql.plan import Comparison, Complement, Junction, Predicate, Value
from oql.values import named_value, read_value

MAX_TESTS = 1000
# A URL holds these only as escapes, so text with one of them is looked for in the decoded URL.
_ALWAYS_ESCAPED = re.compile(r'[^\x21-\x7e]|"')


class Scope(Protocol):
    """These are the names that one part of a query can use."""

    def resolve(self, term: ast.Term) -> Field: ...

    def is_meant_as_field(self, word: str) -> bool: ...


class PredicateChecker:
    """Each query needs one of its own, since it counts the query's tests."""

    def __init__(self, regex_problem: Callable[[str], str | None]) -> None:
        self._regex_problem = regex_problem
        self._tests = 0

    def check(self, condition: ast.Condition, scope: Scope) -> Predicate:
        match condition:
            case ast.And(conditions) | ast.Or(conditions):
                keyword = "AND" if isinstance(condition, ast.And) else "OR"
                return Junction(keyword, tuple([self.check(part, scope) for part in conditions]))
            case ast.Not(negated):
                return Complement(self.check(negated, scope))
        self._tests += 1
        if self._tests > MAX_TESTS:
            message = f"The query has over {MAX_TESTS:,} tests. Put many values in one: in (a, b, c)."
            raise OqlError(message, condition.field.span)
        field = scope.resolve(condition.field)
        if isinstance(condition, ast.Test):
            return self._test(field, condition, scope)
        if field.type is not Type.BOOLEAN:
            example = f"= {field.values[0]}" if field.values else "> 0" if field.type is Type.NUMBER else "is present"
            message = f"{field.name} is not a yes/no field, so it needs a test: {field.name} {example}."
            raise OqlError(message, condition.field.span)
        return Comparison(field, OPERATORS["="], (True,))

    def _test(self, field: Field, test: ast.Test, scope: Scope) -> Predicate:
        operator = OPERATORS[test.operator]
        if field.type not in operator.types:
            fitting = either(name for name, other in OPERATORS.items() if field.type in other.types)
            raise OqlError(
                f"{operator.name} does not work on {field.name}, whose type is {field.type.value}. Use {fitting}.",
                test.field.span,
            )
        if operator.name == "is missing":
            return Complement(Comparison(field, OPERATORS["is present"]))
        operands = tuple(form for operand in test.operands for form in self._forms(field, operator, operand, scope))
        if len({type(value) for value in operands if isinstance(value, date)}) > 1:
            raise OqlError("Give every value here with a time of day, or none of them.", test.operands[-1].span)
        if operator.takes == "two" and _is_backwards(operands):
            raise OqlError("The first value of between must be the lower one. Swap them.", test.operands[0].span)
        decoded = (
            field.percent_encoded
            and operator.reads != "whole"
            and any(isinstance(value, str) and _ALWAYS_ESCAPED.search(value) for value in operands)
        )
        if operator.takes != "one" or len(operands) == 1:
            return Comparison(field, operator, operands, decoded)
        # One typed value has several stored forms.
        if operator.name in ("=", "!="):
            return Comparison(field, OPERATORS["not in" if operator.opposite_of else "in"], operands)
        return Junction("OR", tuple(Comparison(field, operator, (value,), decoded) for value in operands))

    def _forms(self, field: Field, operator: Operator, operand: ast.Operand, scope: Scope) -> tuple[Value | Field, ...]:
        if isinstance(operand, ast.Call) or (
            isinstance(operand, ast.Word)
            and named_value(field, operand.text) is None
            and scope.is_meant_as_field(operand.text)
        ):
            return (_comparable(field, operator, scope.resolve(operand), operand.span),)
        value = read_value(field, operand)
        if not isinstance(value, str):
            return (value,)
        if operator.reads == "pattern" and (problem := self._regex_problem(value)):
            raise OqlError(f"This is not a valid RE2 regular expression: {problem}.", operand.span)
        if field.spellings is None or operator.reads not in ("whole", "start"):
            return (value,)
        try:
            return field.spellings(value, operator.reads == "whole")
        except ValueError as error:
            raise OqlError(str(error), operand.span) from None


def can_compare(field: Field, other: Field) -> bool:
    return other.type is field.type and other.values == field.values and not other.is_list


def _comparable(field: Field, operator: Operator, other: Field, span: ast.Span | None) -> Field:
    hint = " To mean the text, put it in quotes." if field.type is Type.TEXT else ""
    if operator.takes == "list" or operator.reads == "pattern":
        raise OqlError(f"{operator.name} takes values, and {other.name} is a field.{hint}", span)
    if other.is_list:
        raise OqlError(f"{other.name} is a list, so it must stand before the operator.{hint}", span)
    if not can_compare(field, other):
        raise OqlError(f"{field.name} and {other.name} hold different kinds of value.{hint}", span)
    return other


def _is_backwards(operands: tuple[Value | Field, ...]) -> bool:
    match operands:
        case (int() | float() as low, int() | float() as high):
            return low > high
        case (date() as first, date() as last):
            return first > last
    return False
