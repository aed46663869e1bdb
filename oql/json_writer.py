"""A filter to Oncrawl's JSON."""

import json
from datetime import date
from typing import Any

from oql import ast
from oql.catalogue import Catalogue, Dataset, Field, JsonName
from oql.check import check
from oql.errors import OqlError
from oql.json_reader import FILTERS
from oql.operators import OPERATORS
from oql.plan import Comparison, Complement, Junction, Predicate, RelatedCount, Value

_THEIR_FILTERS = {ours: theirs for theirs, ours in FILTERS.items()} | {"matches": "contains", "equals": "equals"}
_Json = dict[str, Any]


def write_json(query: ast.Query, catalogue: Catalogue, dataset_name: str) -> str:
    """This raises OqlError, with the reason, for a query that their JSON can't express."""
    plan = check(query, catalogue, dataset_name)
    if query != ast.Query(query.filter):
        raise _refusal("it holds only a filter. Leave out select, group by, having, order by and limit")
    if not any(name.is_theirs for name in plan.dataset.json_names.values()):
        raise _refusal(f"Oncrawl has no dataset like {plan.dataset.name}")
    return json.dumps(_write(plan.predicate, plan.dataset, False) if plan.predicate else {}, ensure_ascii=False)


def _refusal(reason: str) -> OqlError:
    return OqlError(f"Oncrawl's JSON can't express this: {reason}.")


def _write(predicate: Predicate, dataset: Dataset, negated: bool) -> _Json:
    """Their JSON negates only single filters, so each `not` is pushed down to those."""
    match predicate:
        case Complement(inner):
            return _write(inner, dataset, not negated)
        case Junction(keyword, parts):
            key = "and" if (keyword == "AND") != negated else "or"
            written = [_write(part, dataset, negated) for part in parts]
            return {key: [item for part in written for item in part.get(key, [part])]}
        case Comparison(field, operator, operands) if operator.opposite_of:
            # Their not_equals holds for a missing value, and our != does not.
            equal = Comparison(field, OPERATORS[operator.opposite_of], operands)
            return _write(
                Junction("AND", (Comparison(field, OPERATORS["is present"]), Complement(equal))), dataset, negated
            )
    return _filter(predicate, dataset, negated)


def _filter(comparison: Comparison, dataset: Dataset, negated: bool) -> _Json:
    field, operator = comparison.field, comparison.operator
    if isinstance(field, RelatedCount):
        raise _refusal(f"it can't count links by a filter, as {field.name} does")
    theirs = dataset.json_names.get(field.name)
    if theirs is None or not theirs.is_theirs:
        raise _refusal(f"Oncrawl has no field like {field.name}")
    if operator.takes == "nothing":
        return {"field": [theirs.name, "has_no_value" if negated else "has_value", ""]}
    values = [_value(operand, field, theirs) for operand in comparison.operands]
    name = operator.name if operator.name in _THEIR_FILTERS else operator.name.removeprefix("i")
    options = {"ci": name != operator.name, "regex": name == "matches"}
    parts = [theirs.name, "not_" * negated + _THEIR_FILTERS[name], values[0] if operator.takes == "one" else values]
    chosen = {option: True for option, is_on in options.items() if is_on}
    return {"field": [*parts, chosen] if chosen else parts}


def _value(operand: Value | Field, field: Field, theirs: JsonName) -> Any:
    match operand:
        case Field():
            raise _refusal(
                f"it compares a field only with values, and here {field.name} is compared with {operand.name}"
            )
        case bool():
            return theirs.booleans[operand]
        case int() | float():
            return operand + theirs.offset
        case date():
            return operand.isoformat()
    return operand
