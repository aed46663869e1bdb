"""Buttons that take a file."""

from collections.abc import Callable
from uuid import uuid4

import streamlit as st

from explorer.web.widgets.component import mount
from explorer.web.widgets.context import ScreenContext

TABLE_TYPES = ".csv,.tsv,.txt,.gz,.xlsx,.parquet,.zip"


def upload_button(key: str, label: str, accept: str, on_file: Callable[[str, str], object], many: bool = False) -> None:
    """`on_file` gets the upload's name on the server, and the name of the file that was sent."""
    # Each run draws it anew, which makes it ready for another file.
    data = {"label": label, "accept": accept, "many": many, "run": uuid4().hex}
    mount("upload", key, data, lambda file: on_file(file["upload"], file["name"]))


def list_box(context: ScreenContext, key: str, label: str, example: str, text: str = "") -> str:
    """Draw a box for pasted lines, which a file can fill too."""

    def fill(upload: str, name: str) -> None:
        st.session_state[key] = context.permissions.owner_actions().read_list(upload, name)

    st.session_state.setdefault(key, text)
    typed: str = st.text_area(label, key=key, placeholder=example, height=200)
    if context.permissions.is_owner:
        upload_button(f"{key}-upload", "Take them from a file", TABLE_TYPES, fill)
    return typed
