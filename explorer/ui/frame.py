"""What stands around every screen: the tabs, the crawl picker and the facts about the crawl."""

from dataclasses import replace

import streamlit as st

from crawler.errors import CrawlError
from crawler.reader import StoredCrawl
from crawler.store.fields import POSITIONS
from crawler.store.folder import CrawlFolder
from explorer.catalogue import DATASET_LABELS
from explorer.hosting.place import ROWS, Place
from explorer.ui.component import keep_at
from explorer.ui.html import Action, Node, h
from explorer.ui.visit import Visit


def show_tabs(visit: Visit) -> None:
    here, crawl = visit.place, visit.place.crawl
    tools = ("Views", "Zones", "Crawls") if visit.desk.is_owner else ("Views",)
    places = {
        "Overview": Place(crawl, "overview"),
        **{label: Place.opening(crawl, dataset) for dataset, label in DATASET_LABELS.items()},
        **{label: Place(crawl, label.lower()) for label in tools},
    }

    def tab(label: str, place: Place) -> Node:
        is_here = place.screen == here.screen and (here.screen != ROWS or place.dataset == here.dataset)
        return h("a.tools" if label == tools[0] else "a", label, href=place.link(), aria_current=is_here or None)

    badge = None if visit.desk.is_owner else h("span.badge", "Read-only")
    visit.show("tabs", h("nav.tabs", map(tab, places, places.values()), badge, aria_label="Screens"))


def show_crawl_picker(visit: Visit) -> None:
    names = list(visit.desk.crawls())
    keep_at("crawl", visit.place.crawl if visit.place.crawl in names else None)
    st.selectbox(
        "Crawl",
        names,
        key="crawl",
        label_visibility="collapsed",
        placeholder="Choose a crawl",
        on_change=lambda: visit.go(replace(visit.place, crawl=st.session_state.crawl or "", page=1)),
    )


def show_crawl_facts(visit: Visit) -> None:
    try:
        manifest = CrawlFolder(visit.desk.path_of(visit.place.crawl)).read_manifest()
    except CrawlError:
        return  # The screen says why.
    zones = manifest.settings["zones"]
    by_priority = zones["resolve"] == "priority"
    mode = f"priority: {' > '.join(POSITIONS)}" if by_priority else "the closest matching ancestor"
    lines = (
        manifest.start_url,
        f"Crawled {manifest.started_at[:16].replace('T', ' ')} UTC",
        f"Rendering: {manifest.settings['render']}",
        f"Zones go by {mode}.",
    )
    visit.show("about", h("div.about", h("h3", "This crawl"), (h("p", line) for line in lines)))


def partial_notice(crawl: StoredCrawl) -> Node | None:
    if (notice := crawl.partial_notice()) is None:
        return None
    # Any action reads the crawl anew.
    refresh = h("button.link", "Show newer rows", action=Action("refresh", lambda: None)) if crawl.is_running else None
    return h("p.notice", notice, refresh)
