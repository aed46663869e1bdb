"""Mounts the scripts in assets/. They set crawled and typed text as text, where Streamlit's labels read Markdown."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from crawler.base.errors import CrawlError
from explorer.web.wording import explanation
from oql.errors import OqlError

USER_ERRORS = (CrawlError, OqlError, OSError)
_ASSETS = Path(__file__).parents[1] / "assets"
_STYLES = ("streamlit", "parts", "table", "filters")


@cache
def asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def add_styles() -> None:
    st.html(f"<style>{''.join(asset(f'{name}.css') for name in _STYLES)}</style>")


@cache
def _registered() -> Callable[..., Any]:
    return st.components.v2.component(
        "linkatlas", html="<div class='la'></div>", js=asset("mount.js"), isolate_styles=False
    )


def mount(script: str, key: str, data: dict[str, Any], on_action: Callable[[Any], object] = lambda _: None) -> None:
    """`on_action` runs before the next run, with what the script reported."""

    def report() -> None:
        action = st.session_state[key].get("action")
        if action is not None and action.get("id") != st.session_state.get("handled", ""):
            st.session_state.handled = action.get("id")
            attempt(lambda: on_action(action))

    _registered()(
        key=key,
        data={"script": script, "part": key, "handled": st.session_state.get("handled", ""), **data},
        on_action_change=report,
    )


def attempt(action: Callable[[], object]) -> None:
    """Callbacks use this, since they run before there is a screen to show a problem on."""
    try:
        action()
    except USER_ERRORS as error:
        st.session_state.failed_action = explanation(error)


def failed_action() -> str | None:
    """Say why the click that started this run came to nothing."""
    return st.session_state.pop("failed_action", None)  # type: ignore[no-any-return]


def keep_at(key: str, value: Any) -> None:
    """Make a widget follow the address, so that it is right after Back too."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
