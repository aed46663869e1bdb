"""Shows how far a what-if or a comparison has come."""

import streamlit as st

from explorer.web.widgets.context import ScreenContext


def compute_with_progress(context: ScreenContext) -> None:
    slot = st.container(key="progress").empty()
    try:
        context.use(
            lambda session: session.compute(
                context.address.dataset, lambda stage, done: slot.progress(min(done, 1.0), stage)
            )
        )
    finally:
        slot.empty()
