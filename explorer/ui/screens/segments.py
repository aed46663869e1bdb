"""The links and the juice between a site's segments, and the rules that make them."""

from dataclasses import replace
from functools import partial

import streamlit as st

from explorer.query.breakdowns import between_segments, segment_sizes
from explorer.query.core import Session
from explorer.query.facets import Facet, count_facets
from explorer.ui.charts import matrix
from explorer.ui.filters import show_facets, show_query_editor
from explorer.ui.frame import notices
from explorer.ui.html import Child, card, explained, h
from explorer.ui.segment_editor import show_segments
from explorer.ui.visit import Visit
from oql import ast
from oql.reading import read_filter

_MOST = 16


def show(visit: Visit) -> None:
    place, sizes = visit.place, {}
    catalogue = visit.use(lambda session: session.catalogue)
    with st.container(horizontal=True, wrap=False, key="query-line"):
        show_query_editor(visit)
        measures = (
            h("a", label, href=replace(place, measure=measure).link(), aria_current=measure == place.measure or None)
            for label, measure in (("Links", ""), ("Juice", "juice"))
        )
        visit.show("measures", h("nav.tabs", measures, aria_label="Measure"))
    # The rules can be edited even when they, or the filter, do not run.
    with explained("matrix"):
        sizes = visit.use(partial(segment_sizes, limit=_MOST + 1))
        picture, facets = visit.use(partial(_flows, visit, sizes))
        visit.show("flows", picture)
        with st.sidebar:
            show_facets(visit, "facets", catalogue, facets)
    show_segments(visit, sizes)


def _flows(visit: Visit, sizes: dict[str, int], session: Session) -> tuple[Child, list[Facet]]:
    links, _ = read_filter(visit.place.query, session.catalogue, "links")
    largest = sorted((name for name in sizes if sizes[name]), key=lambda name: -sizes[name])[:_MOST]
    names, of_juice = [name for name in sizes if name in largest], visit.place.measure == "juice"
    flows = between_segments(session, links, names, of_juice)
    flows.sort(key=lambda flow: names.index(flow.values[0]))
    title = f"{'Juice' if of_juice else 'Links'} between segments"
    left_out = (
        h("p.quiet", f"These are the {_MOST} segments with the most pages.")
        if len(names) == _MOST < len(sizes)
        else None
    )
    picture = (
        matrix(visit, flows, "segment", names, "From ↓ to →")
        if flows
        else h("p.quiet", "No link between pages matches.")
    )
    query = ast.Query(links)
    facets, _ = count_facets(session, query, session.plan("links", query))
    return (notices(session), card(title, picture, left_out)), facets
