"""The list of a site's segments, and the forms that change it."""

from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st

from crawler.errors import CrawlError
from explorer.analysis.segment_file import MAX_NAME, Rules, SegmentFile
from explorer.analysis.segments import Segment
from explorer.catalogue import OTHER
from explorer.display import show
from explorer.hosting.place import Place
from explorer.query.editing import DatasetQuery, is_text
from explorer.ui.dialog import close_dialog, open_dialog
from explorer.ui.html import Action, Child, Node, h
from explorer.ui.upload import upload_button
from explorer.ui.visit import Visit
from oql import ast

_COLORS = ("#0f9d8a", "#4f7be0", "#d9822b", "#9a5fd6", "#d64f6b", "#6f9c2f", "#2aa3c9", "#b08a2e")
_DEFAULT = "Each first directory is a segment, until you add your own. A page is in the first that it matches."


def show_segments(visit: Visit, sizes: Mapping[str, int]) -> None:
    rules = visit.desk.segments(visit.place.crawl).rules
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="heading"):
        st.subheader("Segments of this site", anchor=False)
        if visit.desk.is_owner:
            new = Segment("", "", _COLORS[len(rules) % len(_COLORS)])
            st.button("Add a segment", on_click=open_dialog, args=("Add a segment", partial(_form, visit, new)))
            load = partial(visit.desk.workshop().load_segments, visit.desk.path_of(visit.place.crawl))
            upload_button("segments-upload", "Load Oncrawl's JSON or a file", ".json,.toml", load)
    if not rules:
        visit.show("segment-list", h("p.quiet", _DEFAULT))
        return

    def row(rule: Segment, tools: Child) -> Node:
        pages = visit.link(DatasetQuery("pages", ast.Query(is_text("segment", rule.name))))
        return h(
            "tr",
            h("td.word", h("i.dot", style=f"background: {rule.color or 'gray'}"), rule.name),
            h("td", h("code", rule.filter[:500])),
            h("td.number", h("a.link", show(sizes.get(rule.name)), href=pages)),
            h("td.actions", tools),
        )

    rows = [row(rule, _tools(visit, rule) if visit.desk.is_owner else None) for rule in rules]
    if all(rule.name != OTHER for rule in rules):
        rows.append(row(Segment(OTHER, ""), None))
    file = h("a.link", "Export the file", href=visit.api("segments", Place(visit.place.crawl)), download="")
    head = h(
        "tr",
        h("th", "Segment"),
        h("th", "Filter: the first match wins"),
        h("th.number", "Pages"),
        h("td.actions", file),
    )
    visit.show("segment-list", h("table.list", h("thead", head), h("tbody", rows), aria_label="Segments"))


def _file(visit: Visit) -> SegmentFile:
    return visit.desk.workshop().segments(visit.desk.path_of(visit.place.crawl))


def _tools(visit: Visit, rule: Segment) -> Child:
    def moved(step: int, rules: Rules) -> Rules:
        place, others = _place(rule, rules), [other for other in rules if other != rule]
        others.insert(max(place + step, 0), rule)
        return others

    def button(label: str, run: Callable[[], object]) -> Node:
        return h("button.link", label, action=Action(f"{label}-{rule.name}", run), aria_label=f"{label} {rule.name}")

    return (
        button("Up", lambda: _file(visit).change(partial(moved, -1))),
        button("Down", lambda: _file(visit).change(partial(moved, 1))),
        button("Edit", partial(open_dialog, "Edit the segment", partial(_form, visit, rule))),
    )


def _form(visit: Visit, old: Segment) -> None:
    def replaced(new: Rules, rules: Rules) -> Rules:
        place = _place(old, rules) if old.name else len(rules)
        return [*rules[:place], *new, *rules[place + 1 :]]

    with st.form("segment", border=False):
        with st.container(horizontal=True):
            name = st.text_input("Name", old.name, max_chars=MAX_NAME, autocomplete="off")
            color = st.color_picker("Colour", old.color or _COLORS[0])
        condition = st.text_area("Filter on pages", old.filter, placeholder='urlpath startswith "/blog/"')
        with st.container(horizontal=True):
            is_saved = st.form_submit_button("Save the segment", type="primary")
            is_removed = bool(old.name) and st.form_submit_button("Remove it")
    if is_saved and not condition.strip():
        raise CrawlError("A segment needs a filter.")
    if is_saved or is_removed:
        _file(visit).change(partial(replaced, [Segment(name, condition.strip(), color)] if is_saved else []))
        close_dialog()


def _place(rule: Segment, rules: Rules) -> int:
    if rule not in rules:
        raise CrawlError("Someone else has just changed this segment. Look at it again.")
    return rules.index(rule)
