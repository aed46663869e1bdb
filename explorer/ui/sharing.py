"""The four ways to share: a link, the view's file, a snapshot and a bundle."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from explorer.hosting.place import Place
from explorer.sharing import SNAPSHOT_ROWS
from explorer.ui.html import Node, download, h
from explorer.ui.visit import Visit
from explorer.views.offered import prepare_view, views_of_site, views_to_bundle
from explorer.views.store import StoredView

_SNAPSHOT = f"One HTML file with up to {SNAPSHOT_ROWS:,} rows of each view. It opens with nothing installed."
_BUNDLE = "The whole crawl and its views, for another linkatlas. Stored HTML and credentials stay out."


def show_share_options(visit: Visit) -> None:
    desk, crawl = visit.desk, visit.place.crawl
    address, token = desk.address(visit.place), desk.read_only_token(visit.place)
    link = f"{desk.public_address}?{urlencode(address)}"
    if token:
        links = [
            _copyable("Read-only link", f"{link}&token={token}", "Filters and exports this crawl, and opens no other."),
            _copyable("Link", link, "For people who already have access. It gives them no more."),
        ]
    else:
        links = [_copyable("Link", link, "Opens on this machine. For a team, start the explorer with --host.")]
    files = [
        download("View file", visit.api("view"), "A small text file that runs on any crawl, in any workspace."),
        download("Snapshot", visit.api("snapshot"), _SNAPSHOT),
    ]
    if desk.is_owner:
        keys = [stored.key for stored in views_to_bundle(desk.views(crawl), desk.path_of(crawl))]
        files.append(download("Bundle", visit.api("bundle", Place(crawl), **{"with": keys}), _BUNDLE))
    visit.show("share", links, h("div.downloads", files))


def snapshot_form(visit: Visit) -> None:
    crawl = visit.place.crawl
    views = visit.desk.views(crawl)
    own = [stored for stored in views_of_site(views, visit.desk.path_of(crawl)) if stored.kind == "saved"]
    if keys := _choose(views, own):
        # A download that fails can't say why.
        for stored in (stored for stored in views if stored.key in keys):
            visit.desk.use(visit.desk.completed(Place.of_view(crawl, stored)), partial(prepare_view, view=stored.view))
        visit.show(
            "snapshot",
            download("Download the snapshot", visit.api("snapshot", Place(crawl), **{"with": keys}), _SNAPSHOT),
        )


def bundle_form(visit: Visit, crawl: str) -> None:
    views = [stored for stored in visit.desk.views(crawl) if stored.kind in ("saved", "bundled")]
    keys = _choose(views, views_to_bundle(views, visit.desk.path_of(crawl))) if views else []
    visit.show("bundle", download("Download the bundle", visit.api("bundle", Place(crawl), **{"with": keys}), _BUNDLE))


def _choose(views: Sequence[StoredView], chosen: Sequence[StoredView]) -> list[str]:
    kinds = {"saved": "", "bundled": " (came with the crawl)"}
    names = {stored.key: stored.view.name + kinds.get(stored.kind, " (built in)") for stored in views}
    return st.multiselect("Views", names, [stored.key for stored in chosen], names.__getitem__, wrap=True)


def _copyable(label: str, text: str, about: str) -> Node:
    line = h("div", h("input", value=text, readonly="", aria_label=label), h("button.button", "Copy", data_copy=text))
    return h("div.copyable", h("b", label), h("span", about), line)
