"""One page of rows, with headers that sort all rows and a shortcut menu beside each URL."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from crawler.urls import UrlRules, root_of
from explorer.display import show
from explorer.query.core import Row, Session
from explorer.query.shortcuts import UrlKind, shortcuts_for
from explorer.ui.component import mount
from explorer.ui.navigation import Navigator
from explorer.view import View
from oql import ast
from oql.catalogue import Field, Type
from oql.plan import Plan
from oql.printer import to_text

_LONGEST_CELL = 2000


def show_table(session: Session, navigator: Navigator, plan: Plan, rows: Sequence[Row]) -> None:
    view, fields = navigator.view, [field for _, field in plan.columns]
    rules = UrlRules(session.crawl.manifest.hosts, ())
    own_root = root_of(session.crawl.manifest.start_url)
    directions = {field.name: "descending" if descends else "ascending" for field, descends in plan.order[:1]}

    def cell(value: Any, field: Field) -> Any:
        if _style(field) != "url" or value is None:
            return show(value, field.name, plan.dataset.name)[:_LONGEST_CELL]
        is_resource = plan.dataset.name == "resources" and field.name in ("url", "url.url")
        shortcuts = shortcuts_for("file" if is_resource else _kind(rules, value))
        return {
            "url": value,
            "own": value.startswith(own_root),
            "menu": [
                (item.label, View(view.crawl, item.dataset, to_text(item.query(value))).link()) for item in shortcuts
            ],
        }

    def on_action(action: dict[str, Any]) -> None:
        if "link" in action:
            navigator.follow(action["link"])
        elif action["view"] == navigator.view.link():
            navigator.edit_query(session, lambda query: _sorted_by(query, plan, action["sort"]))

    columns = [
        {
            "name": name,
            # An alias is the user's own label.
            "label": field.label if name.lower() == field.name.lower() else name,
            "help": f"{field.name}: {field.meaning}" if field.meaning else field.name,
            "style": _style(field),
            "sorted": directions.get(field.name),
        }
        for name, field in plan.columns
    ]
    cells = [[cell(value, field) for value, field in zip(row, fields, strict=True)] for row in rows]
    mount("table", {"columns": columns, "rows": cells, "view": view.link()}, on_action)


def _style(field: Field) -> str:
    if field.role and not field.is_list:
        return field.role
    return {Type.NUMBER: "number", Type.TEXT: "text"}.get(field.type, "word")


def _kind(rules: UrlRules, url: str) -> UrlKind:
    address = rules.try_resolve(url, url)
    if address is None or address.static:
        return "file"
    return "page" if address.internal else "external"


def _sorted_by(query: ast.Query, plan: Plan, column: int) -> ast.Query:
    """A click sorts, a second reverses, and a third goes back to the usual order. Numbers start high."""
    field = plan.columns[column][1]
    first = ast.SortKey(plan.terms[column], descending=field.type is Type.NUMBER)
    if not plan.order or plan.order[0][0] != field:
        return replace(query, order_by=(first,))
    reverse = replace(first, descending=not first.descending)
    return replace(query, order_by=(reverse,) if plan.order[0][1] == first.descending else ())
