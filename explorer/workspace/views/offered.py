"""All the views that can be run on a crawl: the user's, the crawl's own and the built-in ones."""

import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from crawler.base.errors import NotFoundError, did_you_mean
from crawler.store.folder import CrawlFolder
from crawler.store.own_files import VIEWS
from explorer.engine.files import slug
from explorer.workspace.folder import Workspace
from explorer.workspace.sites import Site
from explorer.workspace.views.file import make_view
from explorer.workspace.views.store import BlindSpot, Kind, StoredView, ViewStore


def saved_views(workspace: Workspace) -> ViewStore:
    return ViewStore(workspace.views)


@cache
def built_in_views() -> tuple[StoredView, ...]:
    tables = tomllib.loads(files(__package__).joinpath("built_in.toml").read_text(encoding="utf-8"))
    kinds: tuple[Kind, ...] = ("problem", "report", "search", "migration")
    spots = {name: BlindSpot(**values) for name, values in tables["blind_spots"].items()}

    def stored(kind: Kind, blind_spots: Sequence[str] = (), **values: Any) -> StoredView:
        return StoredView(
            f"built-in/{slug(values['name'])}", make_view(**values), kind, tuple(spots[name] for name in blind_spots)
        )

    return tuple(stored(kind, **values) for kind in kinds for values in tables[kind])


def offered_views(
    workspace: Workspace, crawl: Path | None, on_damage: Callable[[str], object] = lambda _: None
) -> list[StoredView]:
    bundled = ViewStore(crawl / VIEWS, "bundled").read(on_damage) if crawl else []
    return [*saved_views(workspace).read(on_damage), *bundled, *built_in_views()]


def views_of_site(views: Sequence[StoredView], crawl: Path) -> list[StoredView]:
    """Of the saved views, only this site's are given. The others may be other clients'."""
    site = Site.of(CrawlFolder(crawl).read_manifest())
    return [stored for stored in views if stored.kind != "saved" or stored.view.belongs_to(site)]


def views_to_bundle(views: Sequence[StoredView], crawl: Path) -> list[StoredView]:
    return [stored for stored in views_of_site(views, crawl) if stored.kind in ("saved", "bundled")]


def find_view(views: Sequence[StoredView], name: str) -> StoredView:
    """Find a view by its key, else by its name or the end of its key."""
    for stored in views:
        if stored.key == name:
            return stored
    for stored in views:
        if name.casefold() in (stored.view.name.casefold(), stored.key.rpartition("/")[2]):
            return stored
    hint = did_you_mean(name, [stored.key.rpartition("/")[2] for stored in views])
    raise NotFoundError(f"There is no view named '{name[:200]}'.{hint}")
