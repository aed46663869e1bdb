"""The crawl picker, the one-click filters and the facts about the crawl."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from crawler.reader import StoredCrawl
from crawler.store.fields import POSITIONS
from explorer.display import plural
from explorer.query.core import Session
from explorer.query.facets import Facet, toggled
from explorer.ui.component import mount
from explorer.ui.navigation import Navigator

_VALUE_LABELS = {
    "self_referencing": "Self-referencing",
    "ok": "OK",
    "dns_error": "DNS error",
    "tls_error": "TLS error",
}


def show_crawl_picker(navigator: Navigator, names: Sequence[str]) -> None:
    st.session_state.crawl = navigator.view.crawl if navigator.view.crawl in names else None
    st.selectbox(
        "Crawl",
        names,
        key="crawl",
        label_visibility="collapsed",
        placeholder="Choose a crawl",
        on_change=lambda: navigator.go(replace(navigator.view, crawl=st.session_state.crawl or "", page=1)),
    )


def show_facets(session: Session, navigator: Navigator, facets: Sequence[Facet]) -> None:
    def on_action(action: dict[str, Any]) -> None:
        for facet in facets:
            if facet.field.name == action["field"] and action["value"] in facet.counts:
                navigator.edit_query(session, lambda query: toggled(query, facet.field, action["value"]))  # noqa: B023

    groups = [
        {
            "field": facet.field.name,
            "title": facet.title,
            "options": [
                {
                    "value": value,
                    "label": _label(facet, value),
                    "count": count,
                    "selected": value in facet.selected,
                }
                for value, count in facet.counts.items()
            ],
        }
        for facet in facets
        if facet.counts
    ]
    mount("facets", groups, on_action)


def show_crawl_facts(crawl: StoredCrawl) -> None:
    manifest, zones = crawl.manifest, crawl.manifest.settings["zones"]
    by_priority = zones["resolve"] == "priority"
    st.caption(
        f"Zones go by priority: {' > '.join(POSITIONS)}."
        if by_priority
        else "Zones go by the closest matching ancestor."
    )
    with st.expander("About this crawl"):
        rules = [f"{zone}: {', '.join(selectors) or '(none)'}" for zone, selectors in zones["selectors"].items()]
        lines = (
            manifest.start_url,
            f"Started {manifest.started_at[:16].replace('T', ' ')} UTC",
            f"{plural(crawl.summary.rows['pages'], 'page')}, {plural(crawl.summary.rows['links'], 'link')}",
            f"Rendering: {manifest.settings['render']}",
            *(rules or ["Zones: the header, footer, nav and aside tags"]),
        )
        st.text("\n".join(lines))


def _label(facet: Facet, value: Any) -> str:
    if value is None:
        return facet.missing_label
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return _VALUE_LABELS.get(value) or str(value).replace("_", " ").capitalize()
