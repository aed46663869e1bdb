"""The three ways to filter. Each edits the one query in the address, so they are always in step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from explorer.display import value_label
from explorer.query.builder import from_tree, to_tree
from explorer.query.facets import Facet, toggled
from explorer.ui.component import mount
from explorer.ui.html import Action, Node, h
from explorer.ui.visit import Visit
from oql import ast
from oql.catalogue import Catalogue, Field, Type
from oql.errors import OqlError
from oql.operators import OPERATORS
from oql.parser import check_text
from oql.printer import to_text
from oql.reading import read

_EXAMPLES = {
    "links": 'position = main and target.status_code >= 400 and anchor icontains "guide"',
    "pages": 'indexable and inlinks < 3 and urlpath startswith "/blog/" order by inrank',
    "external": "inlinks > 10 order by unique_inlinks desc",
    "resources": "kind = image and status_code >= 400",
    "what_if": "change = loser and indexable order by pagerank_change",
    "page_changes": "before.indexable and after.indexable = no",
    "link_changes": "change = removed and position = main",
    "redirect_map": "verdict != ok",
}


def show_query_editor(visit: Visit) -> None:
    dataset = visit.place.dataset
    example = f"All rows. For example: {_EXAMPLES.get(dataset, '')}"
    show_editor(
        visit, "editor", "OQL query", dataset, visit.place.query, example, lambda text: visit.latest().run_query(text)
    )


def show_editor(
    visit: Visit, key: str, label: str, dataset: str, text: str, example: str, run: Callable[[str], None]
) -> None:
    def report(action: dict[str, str]) -> None:
        check_text(action["text"])
        run(action["text"])

    scope = visit.scope() | {"dataset": dataset}
    mount(
        "editor",
        key,
        {"label": label, "text": text, "scope": scope, "placeholder": example, "operators": list(OPERATORS)},
        report,
    )


def show_builder(visit: Visit, catalogue: Catalogue) -> None:
    """It needs only a query that parses, so a wrong value can be put right where it was typed."""
    place, dataset = visit.place, catalogue.dataset(visit.place.dataset)
    try:
        query = read(place.query, catalogue, place.dataset)
    except OqlError:
        visit.show("no-builder", h("p.quiet", "The builder comes back once the query can be read."))
        return

    def apply(action: dict[str, Any]) -> None:
        text = _change(visit, catalogue, lambda query: replace(query, filter=from_tree(action["tree"], dataset)))
        st.session_state.built = (text, action["edit"])

    text, edit = st.session_state.get("built", (None, None))
    data = {
        "tree": to_tree(query.filter, dataset),
        # The builder keeps its unfinished rules for as long as the query is one that it made.
        "edit": edit if text == place.query else None,
        "scope": visit.scope() | {"dataset": place.dataset},
        "fields": list(map(_for_builder, dataset.offered_fields)),
        "operators": {name: {"label": operator.label, "takes": operator.takes} for name, operator in OPERATORS.items()},
    }
    mount("builder", "builder", data, apply)


def _for_builder(field: Field) -> dict[str, Any]:
    return {
        "name": field.name,
        "label": field.label,
        "operators": [name for name, operator in OPERATORS.items() if field.type in operator.types],
        "choices": ("yes", "no") if field.type is Type.BOOLEAN else field.values,
    }


def show_facets(visit: Visit, key: str, catalogue: Catalogue, facets: Sequence[Facet]) -> None:
    def option(facet: Facet, value: Any) -> Node:
        count, name = facet.counts[value], f"{facet.field.name}-{value}"
        toggle = partial(_change, visit, catalogue, lambda query: toggled(query, facet.field, value))
        return h(
            "button.facet" if count else "button.facet.empty",
            h(
                "span.label",
                value if value and facet.field.type is Type.TEXT else value_label(value, facet.missing_label),
            ),
            h("span.count", f"{count:,}"),
            action=Action(name, toggle),
            id=name,
            role="checkbox",
            aria_checked=value in facet.selected,
            style=f"--share: {100 * count / max(*facet.counts.values(), 1):.0f}%",
        )

    groups = (
        h(
            "div",
            h("h3", facet.title),
            (option(facet, value) for value in facet.counts),
            role="group",
            aria_label=facet.title,
        )
        for facet in facets
        if facet.counts
    )
    visit.show(key, h("div.facets", groups))


def _change(visit: Visit, catalogue: Catalogue, change: Callable[[ast.Query], ast.Query]) -> str:
    latest = visit.latest()
    text = to_text(change(read(latest.place.query, catalogue, latest.place.dataset)))
    latest.run_query(text)
    return text
