"""Finds, counts, saves and changes views."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from crawler.base.errors import CrawlError
from crawler.base.messages import Message
from crawler.model.urls import host_of
from crawler.store.folder import CrawlFolder
from explorer.datasets.catalogue import catalogue_of
from explorer.datasets.registry import DATASETS
from explorer.datasets.session import Session
from explorer.engine.files import user_path
from explorer.services.queries import answer_to_view
from explorer.workspace.folder import Workspace
from explorer.workspace.segment_file import SegmentFile
from explorer.workspace.views.file import SUFFIX, Content, make_view
from explorer.workspace.views.offered import built_in_views, find_view, offered_views, saved_views
from explorer.workspace.views.store import StoredView, read_view_file
from oql.reading import read_and_check

Tell = Callable[[str], object]


class ViewCounts(NamedTuple):
    rows: list[int | None]
    """A count is None for a view that does not fit the crawl, or that needs an analysis or another crawl."""
    notices: list[str]


def view_named(workspace: Workspace, name: str, crawl: Path | None, tell: Tell) -> StoredView:
    """Find a view by its key, its name or the path of its file. `tell` hears of files that are damaged."""
    if (file := user_path(name)).suffix == SUFFIX:
        return StoredView(name, read_view_file(file, name), "saved")
    return find_view(offered_views(workspace, crawl, tell), name)


def count_views(views: Sequence[StoredView], session: Session) -> ViewCounts:
    counts = ViewCounts([], session.notices())
    for stored in views:
        try:
            answer = answer_to_view(session, stored)
        except CrawlError as error:
            counts.rows.append(None)
            # Most crawls have no data from Search Console, which is no news.
            counts.notices.extend([] if stored.kind == "search" else [error.message])
            continue
        counts.rows.append(None if DATASETS[stored.view.dataset].build else session.count(answer.plan))
        notices = filter(None, (answer.blind_spots(), *session.predated(answer.plan)))
        counts.notices.extend(Message(f"{stored.view.name}. ", notice) for notice in notices)
    return counts


def _check_content(workspace: Workspace, content: Content, crawl: Path | None) -> None:
    """With a crawl, its query may use that crawl's own fields and its site's segments."""
    manifest = CrawlFolder(crawl).read_manifest() if crawl else None
    segments = SegmentFile(workspace, crawl).read().names if crawl else ()
    _, plan = read_and_check(content.query, catalogue := catalogue_of(manifest, segments), content.dataset)
    DATASETS[plan.dataset.name].check_parameters(content.parameters, catalogue)


def save_view(workspace: Workspace, name: str, note: str, content: Content, crawl: Path | None) -> StoredView:
    """It belongs to the crawl's site."""
    _check_content(workspace, content, crawl)
    site = host_of(CrawlFolder(crawl).read_manifest().start_url) if crawl else ""
    return saved_views(workspace).add(make_view(name=name, note=note, site=site, **content.view_values()))


def update_view(
    workspace: Workspace, name: str, note: str | None, content: Content, crawl: Path | None, tell: Tell
) -> StoredView:
    """The parameters and the note that are not given stay as they are."""
    store, old = saved_views(workspace), saved_view(workspace, name, tell)
    content = content._replace(parameters=old.view.parameters | content.parameters)
    _check_content(workspace, content, crawl)
    stored = store.update(old.key, old.revision, content)
    return stored if note is None else store.describe(stored.key, stored.view, stored.view.name, note)


def rename_view(workspace: Workspace, name: str, new_name: str, note: str | None, tell: Tell) -> StoredView:
    old = saved_view(workspace, name, tell)
    return saved_views(workspace).describe(old.key, old.view, new_name, old.view.note if note is None else note)


def import_views(workspace: Workspace, files: Sequence[tuple[Path, str]]) -> list[StoredView]:
    """Each file comes with the name that its user knows. If one is wrong, none is added."""
    views = [read_view_file(*file) for file in files]
    for view in views:
        view.check_syntax()
    return list(map(saved_views(workspace).add, views))


def saved_view(workspace: Workspace, name: str, tell: Tell) -> StoredView:
    """Find a view that may be changed."""
    stored = find_view([*saved_views(workspace).read(tell), *built_in_views()], name)
    if stored.kind != "saved":
        raise CrawlError(f"'{stored.view.name}' is built in, and stays as it is. Save a view of your own.")
    return stored
