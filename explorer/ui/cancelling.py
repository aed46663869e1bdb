"""Stops a slow query when its user cancels it or moves on."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from explorer.query.cancellation import Cancellation


@contextmanager
def cancellable() -> Iterator[bool]:
    """Gives False if the user has just asked to cancel."""
    # Any action starts a new run in a new thread, while the old run's query is still going.
    if previous := st.session_state.get("cancellation"):
        previous.cancel()
    cancellation = st.session_state.cancellation = Cancellation()
    slot = st.empty()
    if st.session_state.get("cancel"):
        with slot.container(horizontal=True, vertical_alignment="center"):
            st.text("The query was cancelled.")
            st.button("Run it again")
        yield False
        return
    slot.container(key="running").button("Cancel the query", key="cancel")
    try:
        with cancellation.active():
            yield True
    finally:
        slot.empty()
