"""The forms that save, rename and delete a view."""

from dataclasses import replace

import streamlit as st

from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.dialog import close_dialog
from explorer.web.widgets.html import h
from explorer.workspace.views.file import MAX_NAME
from explorer.workspace.views.store import StoredView


def save_form(context: ScreenContext, opened: StoredView | None) -> None:
    address, owner = context.address, context.permissions.owner_actions()
    own_revisions = st.session_state.setdefault("own_revisions", {})

    def done(stored: StoredView, message: str) -> None:
        own_revisions[stored.key] = stored.revision
        context.go(replace(address, view=stored.key, revision=stored.revision))
        close_dialog(message)

    if opened and opened.kind == "saved":
        context.show("opened", h("p", "You opened ", h("b", opened.view.name), "."))
        if st.button("Update it with this query", type="primary"):
            # Back restores an older address, but what this person saved since is no clash.
            revision = opened.revision if own_revisions.get(opened.key) == opened.revision else address.revision
            stored = owner.views.update(opened.key, revision, address.content)
            clash = "Someone else changed that view meanwhile, so yours was saved beside it."
            done(stored, "The view is updated." if stored.key == opened.key else clash)
        st.divider()
    with st.form("save", border=False):
        name, note = _name_and_note("", "")
        if st.form_submit_button(
            "Save as a new view", type="secondary" if opened and opened.kind == "saved" else "primary"
        ):
            saved = owner.save_view(context.permissions.path_of(address.crawl), name, note, address.content)
            done(saved, "The view is saved. Find it under Views.")


def rename_form(context: ScreenContext, stored: StoredView) -> None:
    with st.form("rename", border=False):
        name, note = _name_and_note(stored.view.name, stored.view.note)
        if st.form_submit_button("Rename", type="primary"):
            context.permissions.owner_actions().views.describe(stored.key, stored.view, name, note)
            close_dialog("The view is renamed. Links to it still work.")


def delete_form(context: ScreenContext, stored: StoredView) -> None:
    context.show("deleted", h("p", h("b", stored.view.name), " goes for good. No crawl is touched."))
    if st.button("Delete the view", type="primary"):
        context.permissions.owner_actions().views.delete(stored)
        close_dialog("The view is deleted.")


def _name_and_note(name: str, note: str) -> tuple[str, str]:
    return (
        st.text_input("Name", name, max_chars=MAX_NAME, autocomplete="off"),
        st.text_area("Note", note, placeholder="What it shows, and what to do about it"),
    )
