"""The four ways to share: a link, the view's file, a snapshot and a bundle."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from explorer.services.queries import answer_to_view
from explorer.services.snapshot import SNAPSHOT_ROWS
from explorer.web.hosting.address import Address
from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.html import Node, download, h
from explorer.workspace.views.offered import views_of_site, views_to_bundle
from explorer.workspace.views.store import StoredView

_SNAPSHOT = f"One HTML file with up to {SNAPSHOT_ROWS:,} rows of each view. It opens with nothing installed."
_BUNDLE = "The whole crawl and its views, for another linkatlas. Stored HTML and credentials stay out."


def show_share_options(context: ScreenContext) -> None:
    permissions, crawl = context.permissions, context.address.crawl
    texts, token = permissions.texts_of(context.address), permissions.read_only_token(context.address)
    link = f"{permissions.public_address}?{urlencode(texts)}"
    if token:
        links = [
            _copyable("Read-only link", f"{link}&token={token}", "Filters and exports this crawl, and opens no other."),
            _copyable("Link", link, "For people who already have access. It gives them no more."),
        ]
    else:
        links = [_copyable("Link", link, "Opens on this machine. For a team, start the explorer with --host.")]
    files = [
        download("View file", context.api("view"), "A small text file that runs on any crawl, in any workspace."),
        download("Snapshot", context.api("snapshot"), _SNAPSHOT),
    ]
    if permissions.is_owner:
        keys = [stored.key for stored in views_to_bundle(permissions.views(crawl), permissions.path_of(crawl))]
        files.append(download("Bundle", context.api("bundle", Address(crawl), **{"with": keys}), _BUNDLE))
    context.show("share", links, h("div.downloads", files))


def snapshot_form(context: ScreenContext) -> None:
    crawl = context.address.crawl
    views = context.permissions.views(crawl)
    own = [stored for stored in views_of_site(views, context.permissions.path_of(crawl)) if stored.kind == "saved"]
    if keys := _choose(views, own):
        # A download that fails can't say why.
        for stored in (stored for stored in views if stored.key in keys):
            context.permissions.use(
                context.permissions.completed(Address.of_view(crawl, stored)), partial(answer_to_view, stored=stored)
            )
        context.show(
            "snapshot",
            download("Download the snapshot", context.api("snapshot", Address(crawl), **{"with": keys}), _SNAPSHOT),
        )


def bundle_form(context: ScreenContext, crawl: str) -> None:
    views = [stored for stored in context.permissions.views(crawl) if stored.kind in ("saved", "bundled")]
    keys = _choose(views, views_to_bundle(views, context.permissions.path_of(crawl))) if views else []
    context.show(
        "bundle", download("Download the bundle", context.api("bundle", Address(crawl), **{"with": keys}), _BUNDLE)
    )


def _choose(views: Sequence[StoredView], chosen: Sequence[StoredView]) -> list[str]:
    kinds = {"saved": "", "bundled": " (came with the crawl)"}
    names = {stored.key: stored.view.name + kinds.get(stored.kind, " (built in)") for stored in views}
    return st.multiselect("Views", names, [stored.key for stored in chosen], names.__getitem__, wrap=True)


def _copyable(label: str, text: str, about: str) -> Node:
    line = h("div", h("input", value=text, readonly="", aria_label=label), h("button.button", "Copy", data_copy=text))
    return h("div.copyable", h("b", label), h("span", about), line)
