"""The explorer's one screen."""

import math
from dataclasses import replace

import streamlit as st

from crawler.errors import CrawlError
from explorer.catalogue import DATASET_LABELS
from explorer.display import plural
from explorer.library import Library
from explorer.query.core import Session
from explorer.query.facets import count_facets
from explorer.ui.cancelling import cancellable
from explorer.ui.component import asset
from explorer.ui.navigation import Navigator
from explorer.ui.sidebar import show_crawl_facts, show_crawl_picker, show_facets
from explorer.ui.table import show_table
from explorer.view import View
from oql.errors import OqlError

PAGE_SIZE = 100
_NOUNS = {"links": "link", "pages": "page", "external": "external URL", "resources": "resource use"}
_EXAMPLES = {
    "links": 'position = main and target.status_code >= 400 and anchor icontains "guide"',
    "pages": 'indexable and inlinks < 3 and urlpath startswith "/blog/" order by inrank',
    "external": "inlinks > 10 order by unique_inlinks desc",
    "resources": "kind = image and status_code >= 400",
}
_HELP = (
    "Join tests with `and`, `or` and `not`. Operators: `=` `!=` `<` `>` `in (a, b)` `between` `contains` "
    "`icontains` `startswith` `matches` `is missing`. Put text in quotes. On links, `origin.F` and `target.F` "
    "are the fields of the two pages. Add `select`, `group by`, `order by` and `limit` as needed. "
    "Hover over a column's header for its field name. Oncrawl's JSON works too."
)


def show_explorer(library: Library) -> None:
    st.set_page_config("linkatlas", asset("icon.svg"), layout="wide", initial_sidebar_state=270)
    st.html(f"<style>{asset('page.css')}</style>")
    navigator = Navigator(library.default())
    st.logo(asset("logo.svg"), size="large")
    with st.sidebar:
        show_crawl_picker(navigator, list(library.crawls()))
    _show_controls(navigator)
    try:
        with cancellable() as should_run:
            if should_run:
                library.use(navigator.view.crawl, lambda session: _show_results(session, navigator))
    except (OqlError, CrawlError) as error:
        _show_problem(str(error))


def _show_controls(navigator: Navigator) -> None:
    view = navigator.view
    # Widgets follow the URL, so they are right after Back too.
    st.session_state.dataset = view.dataset if view.dataset in DATASET_LABELS else None
    st.session_state.oql = view.query
    st.segmented_control(
        "Dataset",
        DATASET_LABELS,
        format_func=DATASET_LABELS.__getitem__,
        key="dataset",
        label_visibility="collapsed",
        on_change=lambda: navigator.go(View.opening(view.crawl, st.session_state.dataset or view.dataset)),
    )
    st.text_input(
        "OQL query",
        key="oql",
        help=_HELP,
        placeholder=f"All rows. For example: {_EXAMPLES.get(view.dataset, '')}",
        autocomplete="off",
        on_change=lambda: navigator.go(replace(navigator.view, query=st.session_state.oql, page=1)),
    )


def _show_results(session: Session, navigator: Navigator) -> None:
    view = navigator.view
    query, plan = session.prepare(view.dataset, view.query)
    facets, total = count_facets(session, query, plan)
    pages = max(math.ceil(total / PAGE_SIZE), 1)
    page = min(view.page, pages)
    first = (page - 1) * PAGE_SIZE
    rows = session.rows(plan, first, PAGE_SIZE) if total else []

    # Nothing is drawn before every query has answered, since they are all run again if the crawl changes.
    with st.sidebar:
        show_facets(session, navigator, facets)
        show_crawl_facts(session.crawl)
    if notice := session.crawl.partial_notice():
        st.warning(notice)
    with st.container(horizontal=True, vertical_alignment="center", key="total"):
        shown = f" :gray[· {first + 1:,} to {first + len(rows):,}]" if pages > 1 else ""
        st.markdown(
            f"**{plural(total, 'group' if plan.grouping else _NOUNS[plan.dataset.name])}**{shown}", width="stretch"
        )
        st.session_state.page = page
        st.pagination(
            pages,
            key="page",
            on_change=lambda: navigator.go(replace(navigator.view, page=st.session_state.page)),
        )
    show_table(session, navigator, plan, rows)


def _show_problem(message: str) -> None:
    """As code, since an alert would read the typed or crawled text in it as Markdown."""
    first_line, _, place = message.partition("\n")
    with st.container(key="problem"):
        st.text(first_line)
        if place:
            st.code(place, language=None)
