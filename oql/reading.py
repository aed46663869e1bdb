"""From what someone typed or pasted to a checked plan."""

from oql import ast
from oql.catalogue import Catalogue
from oql.check import check
from oql.errors import OqlError
from oql.json_reader import is_json, read_json
from oql.parser import parse
from oql.plan import Plan, Predicate


def read(text: str, catalogue: Catalogue, dataset: str) -> ast.Query:
    """Read OQL or Oncrawl's JSON."""
    return read_json(text, catalogue.dataset(dataset)) if is_json(text) else parse(text)


def read_and_check(text: str, catalogue: Catalogue, dataset: str) -> tuple[ast.Query, Plan]:
    try:
        query = read(text, catalogue, dataset)
        return query, check(query, catalogue, dataset)
    except OqlError as error:
        error.text = text
        raise


def read_filter(text: str, catalogue: Catalogue, dataset: str) -> tuple[ast.Condition | None, Predicate | None]:
    query, plan = read_and_check(text, catalogue, dataset)
    if query != ast.Query(query.filter):
        raise OqlError("Give only a filter here, with no select, group by, having, order by or limit.")
    return query.filter, plan.predicate
