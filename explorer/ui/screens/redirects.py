"""Checks a migration's redirect map, and shows the verdicts."""

from functools import partial

import streamlit as st

from crawler.discover.redirect_map import MAP_SETTINGS, parse_redirect_map
from explorer.hosting.place import Place
from explorer.query.breakdowns import break_down
from explorer.query.editing import DatasetQuery
from explorer.ui.charts import slice_bars
from explorer.ui.dialog import close_dialog, open_dialog
from explorer.ui.html import card, h
from explorer.ui.screens import rows
from explorer.ui.settings_form import ask_request_settings
from explorer.ui.upload import list_box
from explorer.ui.visit import Visit
from explorer.workspace import stored_rows
from oql import ast

_ABOUT = "Give each old URL with the URL that it should end at. Every one is requested, and gets a verdict."


def show(visit: Visit) -> None:
    crawl = visit.place.crawl
    checks = [name for name, path in visit.desk.crawls().items() if stored_rows(path).get("redirect_map")]
    has_map = visit.use(lambda session: session.crawl.summary.rows["redirect_map"])
    with st.container(horizontal=True, wrap=False, key="setup"):
        if has_map:
            everything = DatasetQuery("redirect_map", ast.Query())
            verdicts = visit.use(lambda session: break_down(session, everything, ["verdict"]))
            visit.show("verdicts", card("Verdicts", slice_bars(visit, verdicts, "verdict")))
        else:
            links = [
                h("a.button", name, href=Place.opening(name, "redirect_map").link()) for name in checks if name != crawl
            ]
            visit.show(
                "no-map", h("div.nothing", h("p", _ABOUT), h("p.ideas", "Earlier checks:", links) if links else None)
            )
        if visit.desk.is_owner:
            checking = ("Check a redirect map", partial(_form, visit), 760)
            st.button(
                "Check a redirect map", type="secondary" if has_map else "primary", on_click=open_dialog, args=checking
            )
    if has_map:
        rows.show(visit)


def _form(visit: Visit) -> None:
    text = list_box(visit, "map", "Old and expected URLs", "https://example.com/old   https://example.com/new")
    site = st.text_input(
        "The site that paths are on", placeholder="Needed only if the map has paths, like /old"
    ).strip()
    settings = ask_request_settings()
    if st.button("Start the check", type="primary"):
        old, expected = parse_redirect_map(text, "The map", site)
        visit.desk.workshop().crawl(old, MAP_SETTINGS | settings(), expected=expected)
        close_dialog()
