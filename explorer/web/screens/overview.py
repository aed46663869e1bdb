"""A crawl at a glance, and the problems found in it."""

from functools import partial

import streamlit as st

from explorer.datasets.session import Session
from explorer.datasets.wording import count_text
from explorer.engine.editing import DatasetQuery
from explorer.services.diagnosis import why_so_few_pages
from explorer.services.exploring.breakdowns import break_down
from explorer.services.queries import answer_to_view
from explorer.services.zones import zone_hint
from explorer.web.hosting.address import Address
from explorer.web.screens.screen import Group, Screen
from explorer.web.widgets.charts import matrix, slice_bars, tile
from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.frame import notices
from explorer.web.widgets.html import Child, Node, card, h
from explorer.web.widgets.terms import terms_in
from explorer.web.wording import in_form_words
from explorer.workspace.views.offered import built_in_views
from explorer.workspace.views.store import StoredView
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


def show(context: ScreenContext) -> None:
    context.show("figures", context.use(partial(_figures, context)))
    charts, problems = st.columns([11, 9])
    with charts:
        context.show("charts", context.use(partial(_charts, context)))
    with problems, st.container(key="problems", gap=None):
        context.show("problems-title", h("h3", "Problems found"))
        has_search_data = context.use(
            lambda session: {"clicks", "impressions"} <= session.crawl.manifest.data_fields.keys()
        )
        kinds = ("problem", "search") if has_search_data else ("problem",)
        clean: dict[str | None, list[Node]] = {}
        # One at a time, since some take seconds on a very large crawl.
        for number, stored in enumerate(stored for stored in built_in_views() if stored.kind in kinds):
            found, unmeasured = context.use(partial(_problem, stored))
            link, view = context.view_link(stored.key), stored.view
            if found:
                context.show(
                    f"problem-{number}", h("a.found", h("span", view.name), h("b", found), href=link, title=view.note)
                )
            else:
                clean.setdefault(unmeasured, []).append(h("a", view.name, href=link))
        passed = [h("p.clean", h("b", "None found:"), links)] if (links := clean.pop(None, None)) else []
        context.show("clean", passed, (h("p.clean.open", links, h("small", notice)) for notice, links in clean.items()))


def _figures(context: ScreenContext, session: Session) -> Child:
    def count(label: str, dataset: str, text: str) -> Node:
        rows = DatasetQuery(dataset, parse(text))
        plan, manifest = session.plan(*rows), session.crawl.manifest
        is_unknown = session.lacking(plan) or (
            text == "indexable" and manifest.imported_from and not session.count(plan)
        )
        return tile(label, None if is_unknown else session.count(plan), context.link(rows))

    hint = zone_hint(session) if context.permissions.is_owner else None
    to_zones = h("a.link", "See the blocks", href=Address(context.address.crawl, "zones").link())
    return (
        notices(session, [*session.notices(), *why_so_few_pages(session)]),
        hint and h("p.notice", in_form_words(hint), " ", to_zones),
        h("div.tiles", [count(label, *rows) for label, rows in _TILES.items()]),
    )


def _charts(context: ScreenContext, session: Session) -> Node:
    def chart(title: str, dataset: str, text: str, field: str) -> Node:
        return card(title, slice_bars(context, break_down(session, DatasetQuery(dataset, parse(text)), [field]), field))

    ranked = break_down(session, DatasetQuery("pages", parse("inrank is present")), ["depth", "inrank"])
    by_depth = matrix(context, ranked, "depth", range(11), "Depth ↓ Inrank →")
    return h(
        "div.charts",
        [chart(title, *what) for title, what in _CHARTS.items()],
        card("Inrank by depth", by_depth, terms_in("Inrank")),
    )


def _problem(stored: StoredView, session: Session) -> tuple[str | None, str | None]:
    """Put a problem's rows into words, or if it has none, say what it could not look at."""
    answer = answer_to_view(session, stored)
    count = 0 if (lacking := session.lacking(answer.plan)) else session.count(answer.plan)
    return (count_text(answer.plan, count), None) if count else (None, lacking or answer.unmeasured_notice())


SCREEN = Screen(show=show, name="overview", label="Overview", group=Group.DATA)
