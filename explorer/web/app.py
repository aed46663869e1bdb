"""The explorer: the frame, and the screen that the address names."""

from collections.abc import Callable

import streamlit as st

from crawler.base.errors import CrawlError
from explorer.datasets.catalogue import COMPARISONS
from explorer.web.hosting.address import DETAILS, ROWS, Address
from explorer.web.hosting.permissions import Explorer, Permissions
from explorer.web.screens import compare, crawls, details, overview, redirects, rows, segments, views, what_if, zones
from explorer.web.widgets.cancelling import cancellable
from explorer.web.widgets.component import add_styles, asset, failed_action
from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.dialog import show_dialog
from explorer.web.widgets.frame import show_crawl_facts, show_crawl_picker, show_tabs
from explorer.web.widgets.html import explained, problem
from explorer.web.widgets.jobs import show_jobs

_SCREENS: dict[str, Callable[[ScreenContext], None]] = {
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
    permissions, parameters, bad_address = Permissions(explorer, grant), st.query_params.to_dict(), None
    try:
        address = permissions.address_from(parameters)
        if address.screen not in (ROWS, *_SCREENS):
            raise CrawlError("This address names no screen of the explorer. Choose one above.")
    except CrawlError as error:
        address, bad_address = Address(permissions.crawl_in(parameters)), str(error)
    context = ScreenContext(permissions, address)

    with st.sidebar:
        show_crawl_picker(context)
    show_tabs(context)
    # Always there, so that what follows keeps its place and its focus.
    with st.container(key="notices"):
        show_jobs(context)
        if message := bad_address or failed_action():
            context.show("failure", problem(message))
    if not bad_address:
        with cancellable(), explained("screen"):
            show_dialog()
            _show_screen(context)
    with st.sidebar:
        show_crawl_facts(context)


def _show_screen(context: ScreenContext) -> None:
    address = context.address
    chosen = _DATASET_SCREENS.get(address.dataset, rows.show) if address.screen == ROWS else _SCREENS[address.screen]
    # Each has a slot of its own. In a shared one, what is left of the last screen would stay until this one is done.
    slots = dict.fromkeys((rows.show, *_SCREENS.values(), *_DATASET_SCREENS.values()))
    containers = {show: st.container(gap="xsmall") if show is chosen else st.empty() for show in slots}
    with containers[chosen]:
        chosen(context)
