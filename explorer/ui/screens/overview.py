"""A crawl at a glance, and the problems found in it."""

from functools import partial

import streamlit as st

from explorer.display import count_text
from explorer.query.breakdowns import break_down
from explorer.query.core import Session
from explorer.query.editing import DatasetQuery
from explorer.ui.charts import matrix, slice_bars, tile
from explorer.ui.frame import partial_notice
from explorer.ui.html import Child, Node, card, h
from explorer.ui.visit import Visit
from explorer.views.offered import built_in_views, unmeasured_notice
from explorer.views.store import StoredView
from oql.parser import parse

_TILES = {
    "Pages": ("pages", ""),
    "Indexable pages": ("pages", "indexable"),
    "Internal links": ("links", "qualifying and category in (internal, self_referencing)"),
    "External links": ("links", "qualifying and category = external"),
    "External URLs": ("external", ""),
    "Resource uses": ("resources", ""),
}
_CHARTS = {
    "Pages by status": ("pages", "", "status_code"),
    "Pages by depth": ("pages", "", "depth"),
    "Links by zone": ("links", "qualifying", "position"),
}


def show(visit: Visit) -> None:
    visit.show("figures", visit.use(partial(_figures, visit)))
    charts, problems = st.columns([11, 9])
    with charts:
        visit.show("charts", visit.use(partial(_charts, visit)))
    with problems, st.container(key="problems", gap=None):
        visit.show("problems-title", h("h3", "Problems found"))
        clean = []
        # One at a time, since some take seconds on a very large crawl.
        for number, stored in enumerate(stored for stored in built_in_views() if stored.kind == "problem"):
            if row := visit.use(partial(_problem, visit, stored)):
                visit.show(f"problem-{number}", row)
            else:
                clean.append(h("a", stored.view.name, href=visit.view_link(stored.key)))
        if clean:
            visit.show("clean", h("p.clean", h("b", "None found:"), clean))


def _figures(visit: Visit, session: Session) -> Child:
    def count(label: str, dataset: str, text: str) -> Node:
        rows = DatasetQuery(dataset, parse(text))
        return tile(label, session.count(session.plan(*rows)), visit.link(rows))

    return partial_notice(session.crawl), h("div.tiles", [count(label, *rows) for label, rows in _TILES.items()])


def _charts(visit: Visit, session: Session) -> Node:
    def chart(title: str, dataset: str, text: str, field: str) -> Node:
        return card(title, slice_bars(visit, break_down(session, DatasetQuery(dataset, parse(text)), [field]), field))

    ranked = break_down(session, DatasetQuery("pages", parse("inrank is present")), ["depth", "inrank"])
    by_depth = matrix(visit, ranked, "depth", range(11), "Depth ↓ Inrank →")
    return h("div.charts", [chart(title, *what) for title, what in _CHARTS.items()], card("Inrank by depth", by_depth))


def _problem(visit: Visit, stored: StoredView, session: Session) -> Node | None:
    view = stored.view
    _, plan = session.prepare(view.dataset, view.query)
    count, unmeasured = session.count(plan), unmeasured_notice(session, stored)
    if not (count or unmeasured):
        return None
    return h(
        "a.found",
        h("span", view.name, h("small", unmeasured) if unmeasured else None),
        h("b", count_text(plan, count)) if count else h("span.quiet", "Not measured"),
        href=visit.view_link(stored.key),
        title=view.note,
    )
