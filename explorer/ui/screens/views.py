"""The list of saved and built-in views."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from explorer.catalogue import DATASETS
from explorer.hosting.place import Place
from explorer.ui.dialog import open_dialog
from explorer.ui.html import Action, Node, h
from explorer.ui.saving import delete_form, rename_form
from explorer.ui.sharing import snapshot_form
from explorer.ui.upload import upload_button
from explorer.ui.visit import Visit
from explorer.views.file import SUFFIX
from explorer.views.store import Kind, StoredView

_SECTIONS: dict[Kind, str] = {
    "bundled": "Came with this crawl",
    "problem": "Built in: problems",
    "report": "Built in: reports",
    "search": "Built in: for crawls with Search Console data",
    "migration": "Built in: migrations",
}


def show(visit: Visit) -> None:
    damage: list[str] = []
    views, crawl = visit.desk.views(visit.place.crawl, damage.append), visit.place.crawl
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="heading"):
        st.subheader("Saved views", anchor=False)
        st.button("Snapshot for a client", on_click=open_dialog, args=("Snapshot", partial(snapshot_form, visit), 640))
        if visit.desk.is_owner:
            workshop = visit.desk.workshop()
            upload_button(
                "view-upload",
                "Import a view",
                SUFFIX,
                lambda upload, name: visit.go(Place.of_view(crawl, workshop.import_view(upload, name))),
            )

    def table(kind: Kind) -> Node | None:
        rows = [_row(visit, stored) for stored in views if stored.kind == kind]
        return h("table.list.views", h("tbody", rows), aria_label=_SECTIONS.get(kind, "Saved views")) if rows else None

    how = " Filter any dataset, then press Save." if visit.desk.is_owner else ""
    visit.show(
        "views",
        (h("p.notice", message) for message in damage),
        table("saved") or h("p.quiet", f"None yet.{how}"),
        ((h("h2.section", title), rows) for kind, title in _SECTIONS.items() if (rows := table(kind))),
    )


def _row(visit: Visit, stored: StoredView) -> Node:
    view = stored.view

    def button(label: str, title: str, form: Callable[[Visit, StoredView], None]) -> Node:
        action = Action(f"{label}-{stored.key}", partial(open_dialog, title, partial(form, visit, stored)))
        return h("button.link", label, action=action, aria_label=f"{label} {view.name}")

    is_own = visit.desk.is_owner and stored.kind == "saved"
    file = visit.api("view", Place(visit.place.crawl, view=stored.key))
    return h(
        "tr",
        h("td", h("a.link", view.name, href=visit.view_link(stored.key))),
        h("td.quiet", view.note),
        h("td.word", h("span.badge", DATASETS[view.dataset].label)),
        h(
            "td.actions",
            (button("Rename", "Rename the view", rename_form), button("Delete", "Delete the view?", delete_form))
            if is_own
            else None,
            h("a.link", "Export the file", href=file, download="", aria_label=f"Export {view.name}"),
        ),
    )
