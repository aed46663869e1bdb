"""A plain form for the parameters of any dataset."""

from collections.abc import Sequence

import streamlit as st

from explorer.datasets.parameters import Parameter
from explorer.web.widgets.component import keep_at
from explorer.web.widgets.context import ScreenContext


def show_parameters(context: ScreenContext, parameters: Sequence[Parameter]) -> None:
    def apply(parameter: Parameter) -> None:
        context.go(context.latest().address.with_parameter(parameter, st.session_state[f"parameter-{parameter.name}"]))

    with st.container(horizontal=True, vertical_alignment="bottom", key="setup"):
        for parameter in parameters:
            key, text, label = f"parameter-{parameter.name}", context.address.parameters[parameter], parameter.label
            if parameter.kind == "crawl":
                crawls = [name for name in context.permissions.crawls() if name != context.address.crawl]
                keep_at(key, text if text in crawls else None)
                st.selectbox(label, crawls, key=key, help=parameter.meaning, on_change=apply, args=(parameter,))
            elif parameter.kind == "switch":
                keep_at(key, bool(text))
                st.checkbox(label, key=key, help=parameter.meaning, on_change=apply, args=(parameter,))
            else:
                keep_at(key, text)
                ask = st.text_area if parameter.kind == "table" else st.text_input
                ask(label, key=key, help=parameter.meaning, on_change=apply, args=(parameter,))
