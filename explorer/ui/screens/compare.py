"""The pages and links that changed since an earlier crawl."""

from dataclasses import replace
from functools import partial

import streamlit as st

from crawler.store.fields import POSITIONS
from explorer.catalogue import COMPARISONS, DATASETS
from explorer.hosting.place import Place
from explorer.query.breakdowns import break_down, commonest
from explorer.query.core import Session
from explorer.query.editing import DatasetQuery
from explorer.ui.charts import matrix, slice_bars
from explorer.ui.component import keep_at
from explorer.ui.html import Node, card, h
from explorer.ui.progress import derive_with_progress
from explorer.ui.screens import rows
from explorer.ui.visit import Visit
from oql.parser import parse

_TOP = 5


def show(visit: Visit) -> None:
    place = visit.place
    others = [name for name in visit.desk.crawls() if name != place.crawl]
    keep_at("before", place.before if place.before in others else None)
    keep_at("hosts", place.hosts)

    def choose() -> None:
        visit.go(replace(place, before=st.session_state.before or "", hosts=st.session_state.hosts, page=1))

    def tab(dataset: str) -> Node:
        to = replace(Place.opening(place.crawl, dataset), before=place.before, hosts=place.hosts)
        return h("a", DATASETS[dataset].label, href=to.link(), aria_current=dataset == place.dataset or None)

    with st.container(horizontal=True, wrap=False, vertical_alignment="center", key="setup"):
        visit.show("change-tabs", h("nav.tabs", map(tab, COMPARISONS), aria_label="Changes"))
        st.markdown("since", width="content")
        quiet = {"label_visibility": "collapsed", "on_change": choose, "width": 330}
        st.selectbox("Earlier crawl", others, key="before", placeholder="Choose an earlier crawl", **quiet)  # type: ignore[call-overload]
        st.text_input("Host mapping", key="hosts", placeholder="Hosts, like staging.example=www.example", **quiet)  # type: ignore[call-overload]
    if not place.before:
        about = "This site has no earlier crawl here. Choose any crawl above, or pick a later one at the top left."
        visit.show("no-baseline", h("p.nothing", about))
        return
    derive_with_progress(visit)
    visit.show("changes", visit.use(partial(_charts, visit)))
    rows.show(visit)


def _charts(visit: Visit, session: Session) -> Node:
    def matching(text: str) -> DatasetQuery:
        return DatasetQuery(visit.place.dataset, parse(text))

    def top(title: str, text: str, field: str) -> Node:
        return card(title, slice_bars(visit, commonest(session, matching(text), field, _TOP), field))

    by_change = card("By change", slice_bars(visit, break_down(session, matching(""), ["change"]), "change"))
    if visit.place.dataset == "page_changes":
        statuses = top("Status changed to", "changed_fields = 'status_code'", "after.status_code")
        return h("div.cards", by_change, top("What changed", "change = changed", "changed_fields"), statuses)
    moves = break_down(session, matching("change = moved"), ["before.position", "after.position"])
    moved = matrix(visit, moves, "position", POSITIONS, "From ↓ to →") if moves else h("p.quiet", "None.")
    return h(
        "div.cards",
        by_change,
        top("Removed, by zone", "change = removed", "position"),
        card("Moved between zones", moved),
    )
