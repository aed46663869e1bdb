"""Mounts the small HTML components in assets/. They set crawled text as text, never as markup."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st


def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


@cache
def _registered(name: str) -> Callable[..., Any]:
    return st.components.v2.component(
        f"linkatlas_{name}",
        html="<div id='root'></div>",
        css=asset(f"{name}.css"),
        js=asset("element.js") + asset(f"{name}.js"),
    )


def mount(name: str, data: Any, on_action: Callable[[dict[str, Any]], None]) -> None:
    """Show a component. `on_action` runs before the next run, with what the component reported."""

    def report() -> None:
        if action := st.session_state[name].get("action"):
            on_action(action)

    _registered(name)(key=name, data=data, on_action_change=report)
