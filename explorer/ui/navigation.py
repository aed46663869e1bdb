"""The URL is the only state. Each run reads one view from it, and each action writes the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl

import streamlit as st

from explorer.query.core import Session
from explorer.view import View
from oql import ast
from oql.errors import OqlError
from oql.printer import to_text


@dataclass(frozen=True)
class Navigator:
    default_crawl: str

    @property
    def view(self) -> View:
        return View.from_parameters(st.query_params, self.default_crawl)

    def go(self, view: View) -> None:
        # One write is one entry in the browser's history.
        if view != self.view:
            st.query_params.from_dict(view.parameters())

    def follow(self, link: str) -> None:
        parameters = dict(parse_qsl(link.removeprefix("?"), keep_blank_values=True))
        self.go(View.from_parameters(parameters, self.default_crawl))

    def edit_query(self, session: Session, change: Callable[[ast.Query], ast.Query]) -> None:
        try:
            query = change(session.prepare(self.view.dataset, self.view.query)[0])
        except OqlError:
            # The text was broken just before the click. This run shows why.
            return
        self.go(replace(self.view, query=to_text(query), page=1))
