"""Checks a migration's redirect map, and shows the verdicts."""

from functools import partial

import streamlit as st

from explorer.datasets.redirect_map import REDIRECT_MAP
from explorer.engine.editing import DatasetQuery
from explorer.services.exploring.breakdowns import break_down
from explorer.web.hosting.address import Address
from explorer.web.screens import rows
from explorer.web.screens.screen import Screen
from explorer.web.widgets.charts import slice_bars
from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.dialog import close_dialog, open_dialog
from explorer.web.widgets.html import card, h
from explorer.web.widgets.settings_form import ask_request_settings
from explorer.web.widgets.upload import list_box
from explorer.workspace.crawl_facts import stored_rows
from oql import ast

_ABOUT = "Give each old URL with the URL that it should end at. Every one is requested, and gets a verdict."


def show(context: ScreenContext) -> None:
    crawl = context.address.crawl
    checks = [name for name, path in context.permissions.crawls().items() if stored_rows(path).get(REDIRECT_MAP.name)]
    has_map = context.use(lambda session: session.crawl.summary.rows[REDIRECT_MAP.name])
    with st.container(horizontal=True, wrap=False, key="setup"):
        if has_map:
            everything = DatasetQuery(REDIRECT_MAP.name, ast.Query())
            verdicts = context.use(lambda session: break_down(session, everything, ["verdict"]))
            context.show("verdicts", card("Verdicts", slice_bars(context, verdicts, "verdict")))
        else:
            links = [
                h("a.button", name, href=Address.opening(name, REDIRECT_MAP.name).link())
                for name in checks
                if name != crawl
            ]
            context.show(
                "no-map", h("div.nothing", h("p", _ABOUT), h("p.ideas", "Earlier checks:", links) if links else None)
            )
        if context.permissions.is_owner:
            checking = ("Check a redirect map", partial(_form, context), 760)
            st.button(
                "Check a redirect map", type="secondary" if has_map else "primary", on_click=open_dialog, args=checking
            )
    if has_map:
        rows.show(context)


def _form(context: ScreenContext) -> None:
    text = list_box(context, "map", "Old and expected URLs", "https://example.com/old   https://example.com/new")
    site = st.text_input(
        "The site that paths are on", placeholder="Needed only if the map has paths, like /old"
    ).strip()
    settings = ask_request_settings()
    if st.button("Start the check", type="primary"):
        context.permissions.owner_actions().check_redirects(text, site, settings())
        close_dialog()


SCREEN = Screen(show=show, label=REDIRECT_MAP.label, about="Whether old URLs end where they should", datasets=(REDIRECT_MAP.name,))
