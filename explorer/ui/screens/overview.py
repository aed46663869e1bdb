"""A crawl at a glance, and the problems found in it."""

from functools import partial

import streamlit as st

from explorer.display import count_text
from explorer.hosting.place import Place
from explorer.query.breakdowns import break_down
from explorer.query.core import Session
from explorer.query.diagnosis import why_so_few_pages
from explorer.query.editing import DatasetQuery
from explorer.query.zones import zone_hint
from explorer.ui.charts import matrix, slice_bars, tile
from explorer.ui.frame import notices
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
        has_search_data = visit.use(
            lambda session: {"clicks", "impressions"} <= session.crawl.manifest.data_fields.keys()
        )
        kinds = ("problem", "search") if has_search_data else ("problem",)
        clean: dict[str | None, list[Node]] = {}
        # One at a time, since some take seconds on a very large crawl.
        for number, stored in enumerate(stored for stored in built_in_views() if stored.kind in kinds):
            found, unmeasured = visit.use(partial(_problem, stored))
            link, view = visit.view_link(stored.key), stored.view
            if found:
                visit.show(
                    f"problem-{number}", h("a.found", h("span", view.name), h("b", found), href=link, title=view.note)
                )
            else:
                clean.setdefault(unmeasured, []).append(h("a", view.name, href=link))
        passed = [h("p.clean", h("b", "None found:"), links)] if (links := clean.pop(None, None)) else []
        visit.show("clean", passed, (h("p.clean.open", links, h("small", notice)) for notice, links in clean.items()))


def _figures(visit: Visit, session: Session) -> Child:
    def count(label: str, dataset: str, text: str) -> Node:
        rows = DatasetQuery(dataset, parse(text))
        plan, manifest = session.plan(*rows), session.crawl.manifest
        is_unknown = session.lacking(plan) or (
            text == "indexable" and manifest.imported_from and not session.count(plan)
        )
        return tile(label, None if is_unknown else session.count(plan), visit.link(rows))

    hint = zone_hint(session) if visit.desk.is_owner else None
    to_zones = h("a.link", "See the blocks", href=Place(visit.place.crawl, "zones").link())
    return (
        notices(session, None, *why_so_few_pages(session)),
        hint and h("p.notice", hint, " ", to_zones),
        h("div.tiles", [count(label, *rows) for label, rows in _TILES.items()]),
    )


def _charts(visit: Visit, session: Session) -> Node:
    def chart(title: str, dataset: str, text: str, field: str) -> Node:
        return card(title, slice_bars(visit, break_down(session, DatasetQuery(dataset, parse(text)), [field]), field))

    ranked = break_down(session, DatasetQuery("pages", parse("inrank is present")), ["depth", "inrank"])
    by_depth = matrix(visit, ranked, "depth", range(11), "Depth ↓ Inrank →")
    return h("div.charts", [chart(title, *what) for title, what in _CHARTS.items()], card("Inrank by depth", by_depth))


def _problem(stored: StoredView, session: Session) -> tuple[str | None, str | None]:
    """Its rows in words, or if it has none, what it could not look at."""
    _, plan = session.prepare(stored.view.dataset, stored.view.query)
    count = 0 if (lacking := session.lacking(plan)) else session.count(plan)
    return (count_text(plan, count), None) if count else (None, lacking or unmeasured_notice(session, stored))
