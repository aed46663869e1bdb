"""A dataset: its filters, its rows, and what can be done with them."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from explorer.datasets.description import Description
from explorer.datasets.registry import DATASETS
from explorer.datasets.session import Session
from explorer.engine.files import EXPORT_FORMATS, Format
from explorer.services.exploring.facets import Facet, count_facets, count_wide_facet
from explorer.services.exploring.paging import ResultPage, read_page
from explorer.services.queries import Answer
from explorer.web.screens.screen import Group, Screen
from explorer.web.widgets.columns import show_column_picker, show_group_picker
from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.dialog import open_dialog
from explorer.web.widgets.filters import show_builder, show_facets, show_query_editor
from explorer.web.widgets.frame import notices
from explorer.web.widgets.html import Node, download, explained, h
from explorer.web.widgets.jobs import check_headers_button
from explorer.web.widgets.parameters import show_parameters
from explorer.web.widgets.progress import compute_with_progress
from explorer.web.widgets.saving import save_form
from explorer.web.widgets.sharing import show_share_options
from explorer.web.widgets.table import ResultTable
from explorer.web.widgets.translations import show_translations
from explorer.workspace.views.store import StoredView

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


def show(context: ScreenContext) -> None:
    address = context.address
    view = (
        next((stored for stored in context.permissions.views(address.crawl) if stored.key == address.view), None)
        if address.view
        else None
    )
    catalogue = context.use(lambda session: session.catalogue)
    with st.container(key="view-title"):
        if view:
            edited = None if view.view.content == address.content else h("span.badge", "Edited")
            context.show(
                "view",
                h("div.view-title", h("h2", view.view.name), edited, h("p", view.view.note, title=view.view.note)),
            )
    with st.container(horizontal=True, wrap=False, key="query-line"):
        show_query_editor(context)
        has_builder = st.toggle("Builder", key="has_builder", persist_state="session")
        translating = ("This query in other languages", partial(show_translations, context), 820)
        st.button(
            "SQL · JSON", on_click=open_dialog, args=translating, disabled=DATASETS[address.dataset].build is not None
        )
    with st.container(key="builder-box"):
        if has_builder:
            show_builder(context, catalogue)

    def read(session: Session) -> _Result:
        query, plan = session.prepare(address.dataset, address.query)
        facets, total = count_facets(session, query, plan)
        page = read_page(session, query, plan, total, address.page)
        said = notices(session, Answer(session, query, plan, view).notices())
        return _Result(session.crawl.manifest.start_url, facets, page, said)

    start_url, facets, page, said = context.use(read)
    with st.container(key="caveats"):
        if said:
            context.show("caveat", said)
    table = ResultTable(context, page, start_url)
    with st.container(
        horizontal=True, horizontal_alignment="right", vertical_alignment="center", gap="xsmall", key="tools"
    ):
        table.show_total()
        _show_tools(context, page, view)
        table.show_pager()
    table.show_rows("No rows match. Remove a filter or change the query.")
    with st.sidebar, explained("facets"):
        show_facets(context, "facets", catalogue, facets)
        # Last, so that the rows do not wait for them.
        count = partial(count_wide_facet, query=page.query, plan=page.plan)
        wide = [context.use(partial(count, facet=facet)) for facet in DATASETS[address.dataset].facets if facet.is_wide]
        show_facets(context, "wide-facets", catalogue, wide)


def _show_tools(context: ScreenContext, page: ResultPage, view: StoredView | None) -> None:
    needs_check = DATASETS[context.address.dataset].needs_check or (
        view and any(spot.needs_check for spot in view.blind_spots)
    )
    if context.permissions.is_owner and needs_check:
        check_headers_button(context)
    show_column_picker(context, page.query, page.plan)
    show_group_picker(context, page.query, page.plan)
    if context.permissions.is_owner:
        saving = ("Save this view", partial(save_form, context, view))
        st.button("Save", icon=":material/bookmark:", size="small", on_click=open_dialog, args=saving)
    sharing = ("Share", partial(show_share_options, context), 640)
    st.button("Share", icon=":material/share:", size="small", on_click=open_dialog, args=sharing)
    with st.popover("Export", icon=":material/download:", size="small"):
        links = (
            download(_FORMATS[kind][0], context.api("export", format=kind), _FORMATS[kind][1])
            for kind in EXPORT_FORMATS
        )
        context.show("exports", h("div.downloads", h("p.quiet", "All matching rows, with full URLs."), links))


def _show_computed(context: ScreenContext) -> None:
    show_parameters(context, DATASETS[context.address.dataset].parameters)
    compute_with_progress(context)
    show(context)


def screen_of(dataset: Description) -> Screen:
    if dataset.build:
        return Screen(show=_show_computed, label=dataset.label, datasets=(dataset.name,))
    return Screen(show=show, label=dataset.label, group=Group.DATA, datasets=(dataset.name,))


FIX_LIST = Screen(show=show, label="Fix list", view="built-in/fix-list")
