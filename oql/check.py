"""Checks an AST against the catalogue, so that a typo is an error and never an empty result."""

from collections.abc import Iterable
from dataclasses import replace

from oql import ast
from oql.catalogue import Catalogue, Field
from oql.errors import OqlError
from oql.plan import Aggregate, Plan
from oql.predicates import PredicateChecker, Scope
from oql.printer import term_text
from oql.scopes import Groups, Names, Rows

MAX_TERMS = 500
_COUNT = ast.Call(ast.Word("count"))


def check(query: ast.Query, catalogue: Catalogue, dataset_name: str) -> Plan:
    dataset, predicates = catalogue.dataset(dataset_name), PredicateChecker(catalogue.regex_problem)
    _refuse_repeats("select", _terms(query.select))
    _refuse_repeats("group by", query.group_by)
    _refuse_repeats("order by", [key.field for key in query.order_by])
    plain = Names(catalogue, dataset, predicates)
    selected = [plain.resolve(column.term) for column in query.select]
    aliases = {
        column.alias.text.lower(): found for column, found in zip(query.select, selected, strict=True) if column.alias
    }
    named = replace(plain, aliases=aliases)
    # An alias can reuse a field's name, as in `count() as inlinks`. On rows the field keeps it.
    rows = Rows(replace(plain, aliases={name: found for name, found in aliases.items() if name not in dataset.fields}))
    predicate = predicates.check(query.filter, rows) if query.filter else None

    if not (query.group_by or query.having or any(isinstance(found, Aggregate) for found in selected)):
        select = query.select or tuple(ast.Column(ast.Word(name)) for name in dataset.default_select)
        columns = tuple(_column(column, Rows(plain)) for column in select)
        return Plan(dataset, predicate, columns, _terms(select), _order(query, Rows(named)), query.limit)

    groups = Groups(plain, _keys(query, rows))
    select = query.select or tuple(map(ast.Column, (*query.group_by, _COUNT)))
    columns = tuple(_column(column, groups) for column in select)
    # The largest groups come first, unless the query says otherwise.
    largest_first = [
        (found, True) for column, (_, found) in zip(select, columns, strict=True)
        if isinstance(plain.resolve(column.term), Aggregate)
    ]  # fmt: skip
    groups.names = named
    having = predicates.check(query.having, groups) if query.having else None
    order = _order(query, groups) or tuple(largest_first[:1])
    return Plan(dataset, having, columns, _terms(select), order, query.limit, groups.grouping(predicate))


def _column(column: ast.Column, scope: Scope) -> tuple[str, Field]:
    return term_text(column.alias or column.term), scope.resolve(column.term)


def _terms(select: Iterable[ast.Column]) -> tuple[ast.Term, ...]:
    return tuple(column.alias or column.term for column in select)


def _order(query: ast.Query, scope: Scope) -> tuple[tuple[Field, bool], ...]:
    return tuple((scope.resolve(key.field), key.descending) for key in query.order_by)


def _keys(query: ast.Query, rows: Rows) -> list[Field]:
    keys = [rows.resolve(term) for term in query.group_by]
    if lists := [term for term, key in zip(query.group_by, keys, strict=True) if key.is_list][1:]:
        raise OqlError("group by takes one list field at most. Remove this one.", lists[0].span)
    return keys


def _refuse_repeats(clause: str, terms: Iterable[ast.Term]) -> None:
    seen = set()
    for term in terms:
        if (name := term_text(term).lower()) in seen:
            raise OqlError(f"{term_text(term)} is in {clause} twice. Keep one, or rename it with as.", term.span)
        seen.add(name)
        if len(seen) > MAX_TERMS:
            raise OqlError(f"{clause} takes {MAX_TERMS} fields at most.", term.span)
