"""All the views that can be run on a crawl: the user's, the crawl's own and the built-in ones."""

import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from crawler.base.errors import CrawlError, did_you_mean
from crawler.store.folder import CrawlFolder
from crawler.store.own_files import VIEWS
from explorer.datasets.catalogue import STORED_TABLES
from explorer.datasets.display import count_text
from explorer.datasets.session import Session
from explorer.engine.files import slug
from explorer.workspace.folder import Workspace
from explorer.workspace.views.file import View
from explorer.workspace.views.store import BlindSpot, Kind, StoredView, ViewStore
from oql.errors import OqlError
from oql.plan import Plan


def saved_views(workspace: Workspace) -> ViewStore:
    return ViewStore(workspace.views)


@cache
def built_in_views() -> tuple[StoredView, ...]:
    tables = tomllib.loads(files(__package__).joinpath("built_in.toml").read_text(encoding="utf-8"))
    kinds: tuple[Kind, ...] = ("problem", "report", "search", "migration")
    spots = {name: BlindSpot(**values) for name, values in tables["blind_spots"].items()}

    def stored(kind: Kind, blind_spots: Sequence[str] = (), **values: Any) -> StoredView:
        return StoredView(
            f"built-in/{slug(values['name'])}", View(**values), kind, tuple(spots[name] for name in blind_spots)
        )

    return tuple(stored(kind, **values) for kind in kinds for values in tables[kind])


def offered_views(
    workspace: Workspace, crawl: Path | None, on_damage: Callable[[str], object] = lambda _: None
) -> list[StoredView]:
    bundled = ViewStore(crawl / VIEWS, "bundled").read(on_damage) if crawl else []
    return [*saved_views(workspace).read(on_damage), *bundled, *built_in_views()]


def views_of_site(views: Sequence[StoredView], crawl: Path) -> list[StoredView]:
    """Of the saved ones, only this site's. The others may be other clients'."""
    manifest = CrawlFolder(crawl).read_manifest()
    return [stored for stored in views if stored.kind != "saved" or stored.view.belongs_with(manifest)]


def views_to_bundle(views: Sequence[StoredView], crawl: Path) -> list[StoredView]:
    return [stored for stored in views_of_site(views, crawl) if stored.kind in ("saved", "bundled")]


def prepare_view(session: Session, view: View) -> Plan:
    try:
        return session.prepare(view.dataset, view.query)[1]
    except OqlError as error:
        raise CrawlError(f"The view '{view.name}' does not run on this crawl. {error.message}") from None


def count_rows(session: Session, view: View, on_error: Callable[[str], object] = lambda _: None) -> int | None:
    """None for a view that does not fit the crawl, as when it names a custom field that this one lacks.

    Also for what-ifs and comparisons, which take more than a crawl and a moment.
    """
    try:
        plan = prepare_view(session, view)
    except CrawlError as error:
        on_error(str(error))
        return None
    return session.count(plan) if view.dataset in STORED_TABLES else None


def predated_notices(session: Session, view: View) -> list[str]:
    """A view that does not fit the crawl has none."""
    try:
        return session.predated(prepare_view(session, view))
    except CrawlError:
        return []


def unmeasured_notice(session: Session, stored: StoredView) -> str | None:
    """So that a view with no rows is not taken for a check that passed."""
    plans = {spot.reason: session.prepare(stored.view.dataset, spot.query)[1] for spot in stored.blind_spots}
    parts = [
        f"{count_text(plan, count)}, since {reason}" for reason, plan in plans.items() if (count := session.count(plan))
    ]
    return f"Not measured for {', and for '.join(parts)}." if parts else None


def find_view(views: Sequence[StoredView], name: str) -> StoredView:
    """By its key, else by its name or the end of its key."""
    for stored in views:
        if stored.key == name:
            return stored
    for stored in views:
        if name.casefold() in (stored.view.name.casefold(), stored.key.rpartition("/")[2]):
            return stored
    hint = did_you_mean(name, [stored.key.rpartition("/")[2] for stored in views])
    raise CrawlError(f"There is no view named '{name[:200]}'.{hint}")
