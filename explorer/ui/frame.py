"""What stands around every screen: the tabs, the crawl picker and the facts about the crawl."""

from dataclasses import replace

import streamlit as st

from crawler.errors import CrawlError
from crawler.settings import Zones
from crawler.store.fields import POSITIONS
from crawler.store.folder import CrawlFolder
from explorer.catalogue import COMPARISONS, DATASETS
from explorer.hosting.place import ROWS, Place
from explorer.query.core import Session
from explorer.ui.component import keep_at
from explorer.ui.html import Action, Node, h
from explorer.ui.settings_form import in_form_words
from explorer.ui.visit import Visit
from oql.plan import Plan

_LISTED = ("links", "pages", "external", "resources")
FIX_LIST = "built-in/fix-list"


def show_tabs(visit: Visit) -> None:
    here, crawl = visit.place, visit.place.crawl
    groups = (
        {"Overview": Place(crawl, "overview")} | {DATASETS[name].label: Place.opening(crawl, name) for name in _LISTED},
        {
            "Fix list": Place(crawl, view=FIX_LIST),
            "Segments": replace(Place.opening(crawl, "links"), screen="segments"),
            "What-if": Place.opening(crawl, "what_if"),
            "Compare": Place.opening(crawl, "page_changes"),
            "Redirect map": Place.opening(crawl, "redirect_map"),
        },
        {
            label: Place(crawl, label.lower())
            for label in (("Views", "Zones", "Crawls") if visit.desk.is_owner else ("Views",))
        },
    )

    def tab_of(place: Place) -> str:
        if place.screen != ROWS:
            return place.screen
        return FIX_LIST if place.view == FIX_LIST else COMPARISONS[0] if place.dataset in COMPARISONS else place.dataset

    def tab(label: str, place: Place) -> Node:
        return h("a", label, href=place.link(), aria_current=tab_of(place) == tab_of(here) or None)

    badge = None if visit.desk.is_owner else h("span.badge", "Read-only")
    visit.show(
        "tabs",
        h("nav.tabs", (h("div", map(tab, group, group.values())) for group in groups), badge, aria_label="Screens"),
    )


def show_crawl_picker(visit: Visit) -> None:
    names = list(visit.desk.crawls())
    keep_at("crawl", visit.place.crawl if visit.place.crawl in names else None)
    st.selectbox(
        "Crawl",
        names,
        key="crawl",
        label_visibility="collapsed",
        placeholder="Choose a crawl",
        on_change=lambda: visit.go(
            replace(visit.place, crawl=st.session_state.crawl or "", before="", hosts="", page=1)
        ),
    )


def show_crawl_facts(visit: Visit) -> None:
    try:
        manifest = CrawlFolder(visit.desk.path_of(visit.place.crawl)).read_manifest()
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
    lines = (visit.place.crawl, manifest.start_url, *made, *added)
    visit.show("about", h("div.about", h("h3", "This crawl"), (h("p", line) for line in lines)))


def notices(session: Session, plan: Plan | None = None, *more: str | None) -> list[Node]:
    texts = [in_form_words(text) for text in (*session.notices(plan), *more) if text]
    # Any action reads the crawl anew.
    refresh = (
        h("button.link", "Show newer rows", action=Action("refresh", lambda: None))
        if session.crawl.is_running
        else None
    )
    return [h("p.notice", " ".join(texts), refresh)] if texts else []
