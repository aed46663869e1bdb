"""AST to canonical text. Parsing the text gives the same tree back."""

from oql import ast
from oql.operators import OPERATORS

_BINDING = {ast.Or: 1, ast.And: 2}
_TIGHTEST = 3


def to_text(query: ast.Query) -> str:
    parts = [_condition(query.filter)] if query.filter else []
    if query.select:
        parts.append("select " + ", ".join(field.text for field in query.select))
    if query.order_by:
        keys = (key.field.text + (" desc" if key.descending else "") for key in query.order_by)
        parts.append("order by " + ", ".join(keys))
    if query.limit is not None:
        parts.append(f"limit {query.limit}")
    return " ".join(parts)


def _condition(condition: ast.Condition, inside: int = 0) -> str:
    match condition:
        case ast.Flag(field):
            return field.text
        case ast.Test():
            return _test(condition)
        case ast.Not(negated):
            return "not " + _condition(negated, _TIGHTEST)
        case ast.And(conditions) | ast.Or(conditions):
            binding = _BINDING[type(condition)]
            keyword = " and " if isinstance(condition, ast.And) else " or "
            text = keyword.join([_condition(part, binding) for part in conditions])
            return f"({text})" if binding <= inside else text


def _test(test: ast.Test) -> str:
    operands = [_operand(operand) for operand in test.operands]
    values = f"({', '.join(operands)})" if OPERATORS[test.operator].takes == "list" else " and ".join(operands)
    return f"{test.field.text} {test.operator} {values}".rstrip()


def _operand(operand: ast.Operand) -> str:
    return '"' + operand.text.replace('"', '""') + '"' if isinstance(operand, ast.Text) else operand.text
