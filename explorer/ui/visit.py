"""The address is the only state. Each run reads one place from it, and each action writes the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import TypeVar
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from explorer.hosting.desk import Desk
from explorer.hosting.place import DETAILS, Place
from explorer.query.core import Session
from explorer.query.editing import DatasetQuery
from explorer.ui.html import Action, Child, show_html
from oql import ast
from oql.printer import to_text

T = TypeVar("T")


@dataclass(frozen=True)
class Visit:
    desk: Desk
    place: Place

    def use(self, use: Callable[[Session], T]) -> T:
        """Draw nothing inside `use`: it runs again if the crawl changes meanwhile."""
        return self.desk.use(self.place, use)

    def show(self, key: str, *children: Child) -> None:
        show_html(key, *children, scope=self.scope(), follow=self._follow)

    def go(self, place: Place) -> None:
        # One write is one entry in the browser's history.
        if (parameters := self.desk.address(place)) != st.query_params.to_dict():
            st.query_params.from_dict(parameters)

    def run_query(self, query: ast.Query | str) -> None:
        self.go(replace(self.place, query=query if isinstance(query, str) else to_text(query), page=1))

    def latest(self) -> "Visit":
        """For a click that adds to the one before it, which may not be on screen yet."""
        return replace(self, place=self.desk.place(st.query_params.to_dict()))

    def link(self, rows: DatasetQuery) -> str:
        return self.href(self.place.showing(rows))

    def details_link(self, url: str) -> str:
        return Place(self.place.crawl, DETAILS, url=url, before=self.place.before, hosts=self.place.hosts).link()

    def view_link(self, key: str) -> str:
        return Place(self.place.crawl, view=key).link()

    def api(self, route: str, place: Place | None = None, **more: str | Sequence[str]) -> str:
        return f"/api/{route}?{urlencode({**self.desk.address(place or self.place), **more}, doseq=True)}"

    def actions(self) -> Callable[[str, Callable[[], object]], Action]:
        """Makes actions that hold only while this place is on screen."""
        stamp = self.stamp()
        return lambda name, run: Action(f"{name}@{stamp}", run)

    def stamp(self) -> str:
        return sha256(repr(self.place).encode()).hexdigest()[:10]

    def scope(self) -> dict[str, str]:
        """What the routes that help with URLs and typing must know of the place."""
        return Place(self.place.crawl, before=self.place.before, hosts=self.place.hosts).parameters()

    def href(self, place: Place) -> str:
        """A list of added links can be far too long to repeat in each."""
        return "?" + urlencode(self.desk.address(place)) if place.what_if.add else place.link()

    def _follow(self, link: str) -> None:
        self.go(self.desk.place(dict(parse_qsl(link.removeprefix("?"), keep_blank_values=True))))
