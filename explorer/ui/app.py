"""The explorer: the frame, and the screen that the address names."""

from collections.abc import Callable

import streamlit as st

from crawler.errors import CrawlError
from explorer.catalogue import COMPARISONS
from explorer.hosting.desk import Desk, Explorer
from explorer.hosting.place import DETAILS, ROWS, Place
from explorer.ui.cancelling import cancellable
from explorer.ui.component import add_styles, asset, failed_action
from explorer.ui.dialog import show_dialog
from explorer.ui.frame import show_crawl_facts, show_crawl_picker, show_tabs
from explorer.ui.html import explained, problem
from explorer.ui.jobs import show_jobs
from explorer.ui.screens import compare, crawls, details, overview, redirects, rows, segments, views, what_if, zones
from explorer.ui.visit import Visit

_SCREENS: dict[str, Callable[[Visit], None]] = {
    DETAILS: details.show,
    "overview": overview.show,
    "views": views.show,
    "zones": zones.show,
    "crawls": crawls.show,
    "segments": segments.show,
}
# These datasets come with the controls that make them.
_DATASET_SCREENS = {"what_if": what_if.show, "redirect_map": redirects.show} | dict.fromkeys(COMPARISONS, compare.show)


def show_explorer(explorer: Explorer) -> None:
    st.set_page_config("linkatlas", asset("icon.svg"), layout="wide", initial_sidebar_state=260)
    grant = explorer.access.grant(explorer.access.tokens_in(st.context.cookies))
    if grant is None:
        st.text("This explorer needs a token. Ask whoever runs it for a link.")
        return
    add_styles()
    st.logo(asset("logo.svg"), size="large")
    desk, parameters, bad_address = Desk(explorer, grant), st.query_params.to_dict(), None
    try:
        place = desk.place(parameters)
        if place.screen not in (ROWS, *_SCREENS):
            raise CrawlError("This address names no screen of the explorer. Choose one above.")
    except CrawlError as error:
        place, bad_address = Place(desk.crawl_in(parameters)), str(error)
    visit = Visit(desk, place)

    with st.sidebar:
        show_crawl_picker(visit)
    show_tabs(visit)
    # Always there, so that what follows keeps its place and its focus.
    with st.container(key="notices"):
        show_jobs(visit)
        if message := bad_address or failed_action():
            visit.show("failure", problem(message))
    if not bad_address:
        with cancellable(), explained("screen"):
            show_dialog()
            _show_screen(visit)
    with st.sidebar:
        show_crawl_facts(visit)


def _show_screen(visit: Visit) -> None:
    place = visit.place
    chosen = _DATASET_SCREENS.get(place.dataset, rows.show) if place.screen == ROWS else _SCREENS[place.screen]
    # Each has a slot of its own. In a shared one, what is left of the last screen would stay until this one is done.
    slots = dict.fromkeys((rows.show, *_SCREENS.values(), *_DATASET_SCREENS.values()))
    containers = {show: st.container(gap="xsmall") if show is chosen else st.empty() for show in slots}
    with containers[chosen]:
        chosen(visit)
