"""Stops a slow query when its user cancels it or moves on."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from explorer.engine.cancellation import Cancellation


@contextmanager
def cancellable() -> Iterator[None]:
    """If the user has just asked to cancel, the block ends at its first query."""
    # Any action starts a new run in a new thread, while the old run's query is still going.
    if previous := st.session_state.get("cancellation"):
        previous.cancel()
    cancellation = st.session_state.cancellation = Cancellation()
    slot = st.container(key="running").empty()
    if is_cancelled := st.session_state.get("cancel"):
        cancellation.cancel()
    else:
        slot.button("Cancel the query", key="cancel", icon="spinner", size="small")
    with cancellation.active():
        yield
    slot.empty()
    if is_cancelled:
        st.button("Run it again")
