"""Checks an AST against the catalogue, so that a typo is an error and never an empty result."""

import re
from datetime import date

from oql import ast
from oql.catalogue import Catalogue, Field, Type
from oql.errors import OqlError, either, quoted, suggestion
from oql.operators import OPERATORS, Operator
from oql.plan import Comparison, Complement, Junction, Plan, Predicate, Value
from oql.values import named_value, read_value

MAX_TESTS = 1000
# A URL holds these only as escapes, so text with one of them is looked for in the decoded URL.
_ALWAYS_ESCAPED = re.compile(r'[^\x21-\x7e]|"')


def check(query: ast.Query, catalogue: Catalogue, dataset: str) -> Plan:
    if dataset.lower() not in catalogue.datasets:
        names = catalogue.datasets
        raise OqlError(f"{quoted(dataset)} is not a dataset.{suggestion(dataset, names)} Choose {either(names)}.")
    return _Checker(catalogue, dataset.lower()).plan(query)


class _Checker:
    def __init__(self, catalogue: Catalogue, dataset: str) -> None:
        self._catalogue = catalogue
        self._dataset = catalogue.datasets[dataset]
        self._tests = 0

    def plan(self, query: ast.Query) -> Plan:
        predicate = self._predicate(query.filter) if query.filter else None
        selected = query.select or tuple(map(ast.Word, self._dataset.default_select))
        self._refuse_repeats(selected, "select")
        self._refuse_repeats(tuple(key.field for key in query.order_by), "order by")
        columns = tuple((word.text, self._field(word)) for word in selected)
        order = tuple((self._field(key.field), key.descending) for key in query.order_by)
        return Plan(self._dataset, predicate, columns, order, query.limit)

    def _refuse_repeats(self, words: tuple[ast.Word, ...], clause: str) -> None:
        seen = set()
        for word in words:
            if (name := self._field(word).name) in seen:
                raise OqlError(f"{name} is in {clause} twice. Keep one.", word.span)
            seen.add(name)

    def _field(self, word: ast.Word) -> Field:
        name, fields = word.text.lower(), self._dataset.fields
        if name in fields:
            return fields[name]
        message = f"{quoted(word.text)} is not a field of {self._dataset.name}."
        if through := [known for known in fields if known.endswith(f".{name}")]:
            message += f" Did you mean {either(through)}?"
        elif owners := [other.name for other in self._catalogue.datasets.values() if name in other.fields]:
            message += f" It is a field of {either(owners)}: query that dataset."
        else:
            message += suggestion(name, fields)
        raise OqlError(message, word.span)

    def _predicate(self, condition: ast.Condition) -> Predicate:
        match condition:
            case ast.And(conditions) | ast.Or(conditions):
                keyword = "AND" if isinstance(condition, ast.And) else "OR"
                return Junction(keyword, tuple([self._predicate(part) for part in conditions]))
            case ast.Not(negated):
                return Complement(self._predicate(negated))
            case ast.Flag(word):
                field = self._tested_field(word)
                if field.type is not Type.BOOLEAN:
                    example = f"{field.name} = {field.values[0]}" if field.values else f"{field.name} is present"
                    raise OqlError(f"{field.name} is not a yes/no field, so it needs a test: {example}.", word.span)
                return Comparison(field, OPERATORS["="], (True,))
            case ast.Test():
                return self._test(condition)

    def _tested_field(self, word: ast.Word) -> Field:
        self._tests += 1
        if self._tests > MAX_TESTS:
            raise OqlError(f"The query has over {MAX_TESTS:,} tests. Put many values in one: in (a, b, c).", word.span)
        return self._field(word)

    def _test(self, test: ast.Test) -> Predicate:
        field, operator = self._tested_field(test.field), OPERATORS[test.operator]
        if field.type not in operator.types:
            fitting = either(name for name, other in OPERATORS.items() if field.type in other.types)
            raise OqlError(
                f"{operator.name} does not work on {field.name}, whose type is {field.type.value}. Use {fitting}.",
                test.field.span,
            )
        if operator.name == "is missing":
            return Complement(Comparison(field, OPERATORS["is present"]))
        forms = [self._operand(field, operator, operand) for operand in test.operands]
        operands = tuple(form for spellings in forms for form in spellings)
        if field.type is Type.TIME and len({type(value) for value in operands} - {Field}) > 1:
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

    def _operand(self, field: Field, operator: Operator, operand: ast.Operand) -> tuple[Value | Field, ...]:
        is_name = isinstance(operand, ast.Word) and named_value(field, operand.text) is None
        if is_name and (operand.text.lower() in self._dataset.fields or self._is_near_field(operand.text)):
            return (self._other_field(field, operator, ast.Word(operand.text, operand.span)),)
        value = read_value(field, operand)
        if not isinstance(value, str):
            return (value,)
        if operator.reads == "pattern" and (problem := self._catalogue.regex_problem(value)):
            raise OqlError(f"This is not a valid RE2 regular expression: {problem}.", operand.span)
        if field.spellings is None or operator.reads not in ("whole", "start"):
            return (value,)
        try:
            return field.spellings(value, operator.reads == "whole")
        except ValueError as error:
            raise OqlError(str(error), operand.span) from None

    def _is_near_field(self, word: str) -> bool:
        """Whether a word such as `target.dept` was more likely meant as a field than as text."""
        prefix, dot, _ = word.lower().partition(".")
        return bool(dot) and any(name.startswith(f"{prefix}.") for name in self._dataset.fields)

    def _other_field(self, field: Field, operator: Operator, word: ast.Word) -> Field:
        other = self._field(word)
        hint = f' To mean the text, put it in quotes: "{word.text}".' if field.type is Type.TEXT else ""
        if operator.takes == "list" or operator.reads == "pattern":
            raise OqlError(f"{operator.name} takes values, and {other.name} is a field.{hint}", word.span)
        if other.is_list:
            raise OqlError(f"{other.name} is a list, so it must stand before the operator.{hint}", word.span)
        if other.type is not field.type or other.values != field.values:
            raise OqlError(f"{field.name} and {other.name} hold different kinds of value.{hint}", word.span)
        return other


def _is_backwards(operands: tuple[Value | Field, ...]) -> bool:
    match operands:
        case (int() | float() as low, int() | float() as high):
            return low > high
        case (date() as first, date() as last):
            return first > last
    return False
