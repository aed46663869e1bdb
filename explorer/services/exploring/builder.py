"""A filter as the tree of groups and rules that the filter builder edits, and back."""

import re
from typing import Any

from pydantic import BaseModel, ValidationError

from explorer.engine.editing import operand
from oql import ast
from oql.catalogue import Dataset, Field, Type
from oql.errors import OqlError
from oql.operators import OPERATORS
from oql.parser import parse
from oql.printer import to_text
from oql.values import named_value

_NUMBER = re.compile(r"-?([0-9]+(\.[0-9]+)?|\.[0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_VALUE_COUNTS = {"nothing": 0, "one": 1, "two": 2}


class Rule(BaseModel):
    field: str
    operator: str
    values: list[str]
    negated: bool = False


class Kept(BaseModel):
    """This is a condition that no rule can show, such as a count of links. It comes back as it went."""

    oql: str


class Group(BaseModel):
    any_of: bool
    parts: list["Group | Rule | Kept"]
    negated: bool = False


def to_tree(condition: ast.Condition | None, dataset: Dataset) -> dict[str, Any]:
    node = _node(condition, dataset) if condition else None
    root = node if isinstance(node, Group) else Group(any_of=False, parts=[node] if node else [])
    return root.model_dump()


def from_tree(tree: object, dataset: Dataset) -> ast.Condition | None:
    """Rules that are still being filled in are left out."""
    try:
        return _condition(Group.model_validate(tree), dataset)
    except ValidationError:
        raise OqlError("The builder can't take this filter. Edit it as OQL.") from None


def _node(condition: ast.Condition, dataset: Dataset) -> Group | Rule | Kept:
    negated = isinstance(condition, ast.Not)
    inner = condition.condition if isinstance(condition, ast.Not) else condition
    match inner:
        case ast.And(parts) | ast.Or(parts):
            nodes = [_node(part, dataset) for part in parts]
            return Group(any_of=isinstance(inner, ast.Or), parts=nodes, negated=negated)
        case ast.Flag(ast.Word(name)) if (field := dataset.fields.get(name.lower())) and field.type is Type.BOOLEAN:
            return Rule(field=field.name, operator="=", values=["yes"], negated=negated)
        case ast.Test(ast.Word(name), operator, operands) if field := dataset.fields.get(
            name.lower().removesuffix(".url")
        ):
            values = [text for item in operands if (text := _shown(field, item))]
            if len(values) == len(operands) and field.type in OPERATORS[operator].types:
                return Rule(field=field.name, operator=operator, values=values, negated=negated)
    return Kept(oql=to_text(ast.Query(condition)))


def _shown(field: Field, item: ast.Operand) -> str | None:
    """Give the text that stands for an operand in a box of one line, if any does."""
    if isinstance(item, ast.Call):
        return None
    if field.type in (Type.ENUM, Type.BOOLEAN):
        value = named_value(field, item.text)
        return None if value is None else operand(field, value).text
    return item.text if not isinstance(item, ast.Word) and item.text.isprintable() else None


def _condition(node: Group | Rule | Kept, dataset: Dataset) -> ast.Condition | None:
    if isinstance(node, Kept):
        return parse(node.oql).filter
    if isinstance(node, Rule):
        condition = _test(node, dataset)
    else:
        parts = tuple(part for child in node.parts if (part := _condition(child, dataset)))
        condition = ast.Or(parts) if node.any_of and len(parts) > 1 else ast.all_of(*parts)
    return ast.Not(condition) if condition and node.negated else condition


def _test(rule: Rule, dataset: Dataset) -> ast.Condition | None:
    field, operator = dataset.fields.get(rule.field), OPERATORS.get(rule.operator)
    if field is None or operator is None:
        return None
    values = [value for value in rule.values if value]
    wanted = _VALUE_COUNTS.get(operator.takes, max(len(values), 1))
    if len(values) < wanted:
        return None
    name = ast.Word(field.name)
    if field.type is Type.BOOLEAN and (operator.name, values[:1]) == ("=", ["yes"]):
        return ast.Flag(name)
    return ast.Test(name, operator.name, tuple(_operand(field, value) for value in values[:wanted]))


def _operand(field: Field, text: str) -> ast.Operand:
    """What does not fit its field goes in as quoted text, so that the query's own check says why."""
    if field.type is Type.NUMBER and _NUMBER.fullmatch(text.strip()):
        return ast.Number(text.strip())
    value = named_value(field, text)
    return ast.Text(text) if value is None else operand(field, value)
