"""The explorer: the frame, and the screen that the address names."""

from dataclasses import replace

import streamlit as st

from explorer.web.hosting.address import Address
from explorer.web.hosting.permissions import Explorer, Permissions
from explorer.web.screens.registry import SCREENS, screen_at
from explorer.web.screens.screen import Group, Screen
from explorer.web.widgets.cancelling import cancellable
from explorer.web.widgets.component import USER_ERRORS, add_styles, asset, failed_action
from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.dialog import show_dialog
from explorer.web.widgets.frame import show_crawl_facts, show_crawl_picker
from explorer.web.widgets.html import Node, explained, h, problem
from explorer.web.widgets.jobs import show_jobs
from explorer.web.wording import explanation


def show_explorer(explorer: Explorer) -> None:
    st.set_page_config("linkatlas", asset("icon.svg"), layout="wide", initial_sidebar_state=260)
    grant = explorer.access.grant(explorer.access.tokens_in(st.context.cookies))
    if grant is None:
        st.text("This explorer needs a token. Ask whoever runs it for a link.")
        return
    add_styles()
    st.logo(asset("logo.svg"), size="large")
    permissions, texts, screen, bad_address = Permissions(explorer, grant), st.query_params.to_dict(), None, None
    try:
        screen = screen_at(address := permissions.address_from(texts))
        if screen.datasets and not address.dataset:
            opening = screen.address(address.crawl)
            address = replace(address, dataset=opening.dataset, query=texts.get("q", opening.query))
    except USER_ERRORS as error:
        address, bad_address = Address(permissions.crawl_in(texts)), explanation(error)
    context = ScreenContext(permissions, address)

    with st.sidebar:
        show_crawl_picker(context)
    _show_tabs(context, screen)
    # Always there, so that what follows keeps its place and its focus.
    with st.container(key="notices"):
        show_jobs(context)
        if message := bad_address or failed_action():
            context.show("failure", problem(message))
    if screen:
        with cancellable(), explained("screen"):
            show_dialog()
            _show_screen(context, screen)
    with st.sidebar:
        show_crawl_facts(context)


def _show_tabs(context: ScreenContext, current: Screen | None) -> None:
    is_owner = context.permissions.is_owner
    tabbed = [screen for screen in SCREENS if screen.label and (is_owner or not screen.is_for_owner)]

    def tab(screen: Screen) -> Node:
        link = screen.address(context.address.crawl).link()
        return h("a", screen.label, href=link, aria_current=screen is current or None)

    groups = (h("div", [tab(screen) for screen in tabbed if screen.group is group]) for group in Group)
    badge = None if is_owner else h("span.badge", "Read-only")
    context.show("tabs", h("nav.tabs", groups, badge, aria_label="Screens"))


def _show_screen(context: ScreenContext, current: Screen) -> None:
    # Each has a slot of its own. In a shared one, what is left of the last screen would stay until this one is done.
    slots = dict.fromkeys(screen.show for screen in SCREENS)
    containers = {show: st.container(gap="xsmall") if show is current.show else st.empty() for show in slots}
    with containers[current.show]:
        current.show(context)
