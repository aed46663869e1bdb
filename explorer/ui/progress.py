"""Shows how far a what-if or a comparison has come."""

import streamlit as st

from explorer.ui.visit import Visit


def derive_with_progress(visit: Visit) -> None:
    slot = st.container(key="progress").empty()
    try:
        visit.use(
            lambda session: session.derive(
                visit.place.dataset, lambda stage, done: slot.progress(min(done, 1.0), stage)
            )
        )
    finally:
        slot.empty()
