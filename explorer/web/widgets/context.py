"""The address is the only state. Each run reads it, and each action writes the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import TypeVar
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from explorer.datasets.session import Session
from explorer.engine.editing import DatasetQuery
from explorer.web.hosting.address import DETAILS, Address
from explorer.web.hosting.permissions import Permissions
from explorer.web.widgets.html import Action, Child, show_html
from oql import ast
from oql.printer import to_text

T = TypeVar("T")


@dataclass(frozen=True)
class ScreenContext:
    permissions: Permissions
    address: Address

    def use(self, use: Callable[[Session], T]) -> T:
        """Draw nothing inside `use`: it runs again if the crawl changes meanwhile."""
        return self.permissions.use(self.address, use)

    def show(self, key: str, *children: Child) -> None:
        show_html(key, *children, scope=self.scope(), follow=self._follow)

    def go(self, address: Address) -> None:
        # One write is one entry in the browser's history.
        if (texts := self.permissions.texts_of(address)) != st.query_params.to_dict():
            st.query_params.from_dict(texts)

    def run_query(self, query: ast.Query | str) -> None:
        self.go(replace(self.address, query=query if isinstance(query, str) else to_text(query), page=1))

    def latest(self) -> "ScreenContext":
        """Give the newest context, for a click that adds to the one before it, which may not be on screen yet."""
        latest = self.permissions.address_from(st.query_params.to_dict())
        # Some screens show a dataset that their address does not name until the first click.
        return replace(self, address=latest) if latest.dataset else self

    def link(self, rows: DatasetQuery) -> str:
        return self.href(self.address.showing(rows))

    def details_link(self, url: str) -> str:
        return self.address.beside(Address(self.address.crawl, DETAILS, url=url)).link()

    def view_link(self, key: str) -> str:
        return Address(self.address.crawl, view=key).link()

    def api(self, route: str, address: Address | None = None, **more: str | Sequence[str]) -> str:
        return f"/api/{route}?{urlencode({**self.permissions.texts_of(address or self.address), **more}, doseq=True)}"

    def actions(self) -> Callable[[str, Callable[[], object]], Action]:
        """This makes actions that hold only while this address is on screen."""
        stamp = self.stamp()
        return lambda name, run: Action(f"{name}@{stamp}", run)

    def stamp(self) -> str:
        return sha256(repr(self.address).encode()).hexdigest()[:10]

    def scope(self) -> dict[str, str]:
        """Give what the routes that help with URLs and typing must know of the address."""
        return self.address.beside(Address(self.address.crawl)).texts()

    def href(self, address: Address) -> str:
        """A parameter, such as a list of added links, can be far too long to repeat in each link."""
        return "?" + urlencode(self.permissions.texts_of(address)) if address.parameters else address.link()

    def _follow(self, link: str) -> None:
        self.go(self.permissions.address_from(dict(parse_qsl(link.removeprefix("?"), keep_blank_values=True))))
