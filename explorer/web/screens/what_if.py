"""What it would do to each page to remove, add or redirect some links."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from explorer.datasets.session import Session
from explorer.datasets.what_if import WhatIf
from explorer.engine.editing import DatasetQuery
from explorer.services.exploring.breakdowns import break_down
from explorer.web.screens import rows
from explorer.web.widgets.cells import Cells
from explorer.web.widgets.charts import Bar, bars, slice_bars
from explorer.web.widgets.component import keep_at
from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.dialog import close_dialog, open_dialog
from explorer.web.widgets.filters import show_editor
from explorer.web.widgets.html import Child, Node, card, h
from explorer.web.widgets.progress import derive_with_progress
from explorer.web.widgets.upload import list_box
from oql import ast

_IDEAS = {
    "Without the footer": WhatIf("position = footer"),
    "With only the links in the content": WhatIf("position != main"),
    "Without links to noindex pages": WhatIf("target.meta_robots_index = no"),
    "With every redirect skipped": WhatIf(fix_redirects=True),
}
_TOP = 4


def show(context: ScreenContext) -> None:
    what_if = context.address.what_if
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", key="setup"):
        st.markdown("**Remove links**", width="content")
        example = "None. For example: position = footer"
        show_editor(
            context,
            "removed",
            "Links to remove",
            "links",
            what_if.remove,
            example,
            lambda text: _change(context, remove=text),
        )
        adding = ("Add links", partial(_add_form, context), 700)
        st.button("Edit the added links" if what_if.add else "Add links", on_click=open_dialog, args=adding)
        keep_at("fix_redirects", what_if.fix_redirects)
        st.checkbox(
            "Point redirected links at their final URL",
            key="fix_redirects",
            on_change=lambda: _change(context, fix_redirects=st.session_state.fix_redirects),
        )
    if not what_if:
        ideas = (
            h("a.button", label, href=replace(context.address, what_if=idea).link()) for label, idea in _IDEAS.items()
        )
        about = "See which pages win, lose or become unreachable before you change the site. The crawl stays as it is."
        context.show("ideas", h("div.nothing", h("p", about), h("p.ideas", ideas)))
        return
    derive_with_progress(context)
    context.show("effects", context.use(partial(_effects, context)))
    rows.show(context)


def _change(context: ScreenContext, **edits: Any) -> None:
    address = context.latest().address
    context.go(replace(address, what_if=address.what_if._replace(**edits), page=1))


def _add_form(context: ScreenContext) -> None:
    text = list_box(context, "added", "Links to add", "/blog/a-post   /shop/lamps/", context.address.what_if.add)
    st.caption("An origin and a target on each line, as URLs or paths. Two columns of a spreadsheet can be pasted.")
    if st.button("Apply", type="primary"):
        _change(context, add=text.strip())
        close_dialog()


def _effects(context: ScreenContext, session: Session) -> Child:
    cells = Cells(context, session.crawl.manifest.start_url)

    def top(title: str, change: str, order: str) -> Node:
        text = f"change = {change} select url, pagerank_change order by pagerank_change {order} limit {_TOP}"
        found = session.rows(session.prepare("what_if", text)[1])
        return card(
            title,
            bars(Bar(cells.short(url), percent, context.details_link(url), change) for url, percent in found),
        )

    changes = break_down(session, DatasetQuery("what_if", ast.Query()), ["change"])
    return (
        h("p.quiet", session.lens.what_if.describe(session)),
        h(
            "div.cards",
            card("Pages", slice_bars(context, changes, "change")),
            top("Top winners, PageRank in %", "winner", "desc"),
            top("Top losers, PageRank in %", "loser", "asc"),
        ),
    )
