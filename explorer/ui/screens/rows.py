"""A dataset: its filters, its rows, and what can be done with them."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from explorer.catalogue import STORED_TABLES
from explorer.files import EXPORT_FORMATS, Format
from explorer.query.core import Session
from explorer.query.facets import WIDE_FACETS, Facet, count_facets, count_wide_facet
from explorer.query.paging import ResultPage, read_page
from explorer.ui.columns import show_column_picker, show_group_picker
from explorer.ui.dialog import open_dialog
from explorer.ui.filters import show_builder, show_facets, show_query_editor
from explorer.ui.frame import notices
from explorer.ui.html import Node, download, explained, h
from explorer.ui.jobs import check_headers_button
from explorer.ui.saving import save_form
from explorer.ui.sharing import show_share_options
from explorer.ui.table import ResultTable
from explorer.ui.translations import show_translations
from explorer.ui.visit import Visit
from explorer.views.offered import unmeasured_notice
from explorer.views.store import StoredView

_FORMATS = {
    Format.CSV: ("CSV", "For any spreadsheet"),
    Format.XLSX: ("Excel", "A new sheet for each million rows"),
    Format.JSONL: ("JSON Lines", "One object on each line"),
    Format.PARQUET: ("Parquet", "For DuckDB, pandas and BigQuery"),
}


class _Result(NamedTuple):
    start_url: str
    facets: list[Facet]
    page: ResultPage
    notices: list[Node]


def show(visit: Visit) -> None:
    place = visit.place
    view = (
        next((stored for stored in visit.desk.views(place.crawl) if stored.key == place.view), None)
        if place.view
        else None
    )
    catalogue = visit.use(lambda session: session.catalogue)
    with st.container(key="view-title"):
        if view:
            edited = None if view.view.content == place.content else h("span.badge", "Edited")
            visit.show(
                "view",
                h("div.view-title", h("h2", view.view.name), edited, h("p", view.view.note, title=view.view.note)),
            )
    with st.container(horizontal=True, wrap=False, key="query-line"):
        show_query_editor(visit)
        has_builder = st.toggle("Builder", key="has_builder", persist_state="session")
        translating = ("This query in other languages", partial(show_translations, visit), 820)
        st.button("SQL · JSON", on_click=open_dialog, args=translating, disabled=place.dataset not in STORED_TABLES)
    with st.container(key="builder-box"):
        if has_builder:
            show_builder(visit, catalogue)

    def read(session: Session) -> _Result:
        query, plan = session.prepare(place.dataset, place.query)
        facets, total = count_facets(session, query, plan)
        page = read_page(session, query, plan, total, place.page)
        said = notices(session, plan, unmeasured_notice(session, view) if view else None)
        return _Result(session.crawl.manifest.start_url, facets, page, said)

    start_url, facets, page, said = visit.use(read)
    with st.container(key="caveats"):
        if said:
            visit.show("caveat", said)
    table = ResultTable(visit, page, start_url)
    with st.container(
        horizontal=True, horizontal_alignment="right", vertical_alignment="center", gap="xsmall", key="tools"
    ):
        table.show_total()
        _show_tools(visit, page, view)
        table.show_pager()
    table.show_rows("No rows match. Remove a filter or change the query.")
    with st.sidebar, explained("facets"):
        show_facets(visit, "facets", catalogue, facets)
        # Last, so that the rows do not wait for them.
        names = WIDE_FACETS.get(place.dataset, ())
        wide = [visit.use(partial(count_wide_facet, query=page.query, plan=page.plan, name=name)) for name in names]
        show_facets(visit, "wide-facets", catalogue, wide)


def _show_tools(visit: Visit, page: ResultPage, view: StoredView | None) -> None:
    needs_check = visit.place.dataset in ("external", "resources") or (
        view and any(spot.needs_check for spot in view.blind_spots)
    )
    if visit.desk.is_owner and needs_check:
        check_headers_button(visit)
    show_column_picker(visit, page.query, page.plan)
    show_group_picker(visit, page.query, page.plan)
    if visit.desk.is_owner:
        saving = ("Save this view", partial(save_form, visit, view))
        st.button("Save", icon=":material/bookmark:", size="small", on_click=open_dialog, args=saving)
    sharing = ("Share", partial(show_share_options, visit), 640)
    st.button("Share", icon=":material/share:", size="small", on_click=open_dialog, args=sharing)
    with st.popover("Export", icon=":material/download:", size="small"):
        links = (
            download(_FORMATS[kind][0], visit.api("export", format=kind), _FORMATS[kind][1]) for kind in EXPORT_FORMATS
        )
        visit.show("exports", h("div.downloads", h("p.quiet", "All matching rows, with full URLs."), links))
