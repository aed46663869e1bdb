"""What stands around every screen: the tabs, the crawl picker and the facts about the crawl."""

from dataclasses import replace

import streamlit as st

from crawler.base.errors import CrawlError
from crawler.model.fields import POSITIONS
from crawler.model.settings import Zones
from crawler.store.folder import CrawlFolder
from explorer.datasets.catalogue import COMPARISONS, DATASETS
from explorer.datasets.session import Session
from explorer.web.hosting.address import ROWS, Address
from explorer.web.widgets.component import keep_at
from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.html import Action, Node, h
from explorer.web.widgets.settings_form import in_form_words
from oql.plan import Plan

_LISTED = ("links", "pages", "external", "resources")
FIX_LIST = "built-in/fix-list"


def show_tabs(context: ScreenContext) -> None:
    here, crawl = context.address, context.address.crawl
    groups = (
        {"Overview": Address(crawl, "overview")}
        | {DATASETS[name].label: Address.opening(crawl, name) for name in _LISTED},
        {
            "Fix list": Address(crawl, view=FIX_LIST),
            "Segments": replace(Address.opening(crawl, "links"), screen="segments"),
            "What-if": Address.opening(crawl, "what_if"),
            "Compare": Address.opening(crawl, "page_changes"),
            "Redirect map": Address.opening(crawl, "redirect_map"),
        },
        {
            label: Address(crawl, label.lower())
            for label in (("Views", "Zones", "Crawls") if context.permissions.is_owner else ("Views",))
        },
    )

    def tab_of(address: Address) -> str:
        if address.screen != ROWS:
            return address.screen
        return (
            FIX_LIST
            if address.view == FIX_LIST
            else COMPARISONS[0]
            if address.dataset in COMPARISONS
            else address.dataset
        )

    def tab(label: str, address: Address) -> Node:
        return h("a", label, href=address.link(), aria_current=tab_of(address) == tab_of(here) or None)

    badge = None if context.permissions.is_owner else h("span.badge", "Read-only")
    context.show(
        "tabs",
        h("nav.tabs", (h("div", map(tab, group, group.values())) for group in groups), badge, aria_label="Screens"),
    )


def show_crawl_picker(context: ScreenContext) -> None:
    names = list(context.permissions.crawls())
    keep_at("crawl", context.address.crawl if context.address.crawl in names else None)
    st.selectbox(
        "Crawl",
        names,
        key="crawl",
        label_visibility="collapsed",
        placeholder="Choose a crawl",
        on_change=lambda: context.go(
            replace(context.address, crawl=st.session_state.crawl or "", before="", hosts="", page=1)
        ),
    )


def show_crawl_facts(context: ScreenContext) -> None:
    try:
        manifest = CrawlFolder(context.permissions.path_of(context.address.crawl)).read_manifest()
    except CrawlError:
        return  # The screen says why.
    zones = Zones.model_validate(manifest.settings["zones"])
    by_priority = zones.resolve == "priority"
    mode = f"priority: {' > '.join(POSITIONS)}" if by_priority else "the closest matching ancestor"
    time = f"{manifest.started_at[:16].replace('T', ' ')} UTC"
    made = [f"Crawled {time}", f"Rendering: {manifest.settings['render']}", f"Zones go by {mode}."]
    made.append(f"Zone detection: {'on' if zones.detects else 'off'}")
    if manifest.imported_from:
        made = [f"Imported {time}, from {', '.join(manifest.imported_from)}"]
    added = dict.fromkeys(f"With data from {rule['file']}" for rule in manifest.data_fields.values())
    lines = (context.address.crawl, manifest.start_url, *made, *added)
    context.show("about", h("div.about", h("h3", "This crawl"), (h("p", line) for line in lines)))


def notices(session: Session, plan: Plan | None = None, *more: str | None) -> list[Node]:
    texts = [in_form_words(text) for text in (*session.notices(plan), *more) if text]
    # Any action reads the crawl anew.
    refresh = (
        h("button.link", "Show newer rows", action=Action("refresh", lambda: None))
        if session.crawl.is_running
        else None
    )
    return [h("p.notice", " ".join(texts), refresh)] if texts else []
