"""The commands under `linkatlas view`. They import what they need when they run, so that others start fast."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crawler.base.errors import CrawlError
from crawler.model.urls import host_of
from crawler.store.folder import CrawlFolder
from explorer.cli import options
from explorer.cli.commands import Group
from explorer.cli.options import PATH
from explorer.cli.reading import Output, against_of, derive_with_progress, print_result, read_query
from explorer.cli.terminal import confirm, say, write_rows
from explorer.datasets.display import count_text
from explorer.engine.files import Format, destination
from explorer.workspace.folder import Workspace

if TYPE_CHECKING:
    from explorer.datasets.session import Session
    from explorer.workspace.views.store import StoredView, ViewStore

ROWS_MATCHED = 3
_view_argument = click.argument("view_name", metavar="VIEW", help="Its name, or its key in the list.")
_note = click.option("--note", help="What the view is for.")


@click.group("view", cls=Group, invoke_without_command=True)
@click.pass_context
def app(context: click.Context) -> None:
    """List, run and keep saved views."""
    if context.invoked_subcommand is None:
        context.invoke(list_views)


@app.command("list")
@click.argument("name", metavar="[CRAWL]", required=False, help="Count each view's rows in this crawl.")
@options.output_format
@options.workspace
def list_views(name: str | None, output_format: Format | None, workspace: Path | None) -> None:
    """List your views and the built-in ones."""
    from explorer.services.sessions import SessionCache
    from explorer.workspace.views.offered import count_rows, offered_views, predated_notices, unmeasured_notice

    crawl = Workspace(workspace).find(name) if name else None
    views = offered_views(Workspace(workspace), crawl, say)
    columns = {
        "key": [stored.key for stored in views],
        "name": [stored.view.name for stored in views],
        "dataset": [stored.view.dataset for stored in views],
    }

    def counts(session: "Session") -> list[int | None]:
        for notice in session.notices():
            say(notice)
        for stored in views:
            for notice in filter(None, (unmeasured_notice(session, stored), *predated_notices(session, stored.view))):
                say(f"{stored.view.name}. {notice}")
        return [
            count_rows(session, stored.view, say if stored.kind != "search" else lambda _: None) for stored in views
        ]

    table = {**columns, "rows": SessionCache(Workspace(workspace)).use(crawl, counts)} if crawl else columns
    write_rows(list(table), list(zip(*table.values(), strict=True)), output_format)


@app.command()
@options.crawl
@_view_argument
@options.output
@click.option("--fail-on-rows", is_flag=True, help=f"Exit with {ROWS_MATCHED} if any row matches, for CI.")
@options.before
@options.host_map
@options.workspace
def run(
    name: str,
    view_name: str,
    output_format: Format | None,
    output: Path | None,
    count: bool,
    fail_on_rows: bool,
    before: str | None,
    map_host: Sequence[str],
    workspace: Path | None,
) -> None:
    """Run a view on a crawl."""
    from explorer.services.sessions import SessionCache
    from explorer.workspace.views.offered import find_view, offered_views, unmeasured_notice
    from explorer.workspace.views.store import StoredView, read_view_file

    crawl, file = Workspace(workspace).find(name), Path(view_name)
    if file.suffix == ".toml":
        stored = StoredView(view_name, read_view_file(file, view_name), "saved")
    else:
        stored = find_view(offered_views(Workspace(workspace), crawl, say), view_name)
    view = stored.view

    def print_view(session: "Session") -> None:
        _, plan = session.prepare(view.dataset, view.query)
        if baseline := session.lens.baseline:
            say(baseline.describe())
        if notice := unmeasured_notice(session, stored):
            say(notice)
        derive_with_progress(session, view.dataset)
        total = session.count(plan) if fail_on_rows else 0
        # A check that could not have failed must not pass.
        if fail_on_rows and not total:
            if notice and all(spot.needs_check for spot in stored.blind_spots):
                raise CrawlError(f'{view.name} has nothing to go by. Run linkatlas check "{crawl}" first.')
            if lacking := session.lacking(plan):
                raise CrawlError(lacking)
        try:
            print_result(session, view.dataset, view.query, Output(output_format, output, count))
        except BrokenPipeError:
            # A reader such as `head` must not turn a failed check into a pass.
            if not total:
                raise
        if total:
            say(f"{view.name}: {count_text(plan, total)}.")
            raise SystemExit(ROWS_MATCHED)

    SessionCache(Workspace(workspace)).use_view(
        crawl, view, print_view, against_of(Workspace(workspace), before, map_host)
    )


@app.command()
@click.argument("name", help="What to call the view.")
@options.dataset
@options.query
@_note
@click.option("--crawl", metavar="CRAWL", help="The site that it is for, and its custom fields.")
@click.option("--update", is_flag=True, help="Replace the query of the view of this name.")
@options.workspace
def save(
    name: str, dataset: str, text: str, note: str | None, crawl: str | None, update: bool, workspace: Path | None
) -> None:
    """Save a query as a view."""
    from explorer.datasets.catalogue import datasets
    from explorer.engine.patterns import regex_problem
    from explorer.workspace.segment_file import SegmentFile
    from explorer.workspace.views.file import Content, make_view
    from oql.catalogue import Catalogue
    from oql.reading import read_and_check

    path = Workspace(workspace).find(crawl) if crawl else None
    manifest = CrawlFolder(path).read_manifest() if path else None
    text = read_query(text)
    segments = SegmentFile(Workspace(workspace), path).read().names if path else ()
    read_and_check(text, Catalogue(datasets(manifest, segments), regex_problem), dataset)
    store = _store(workspace)
    if update:
        old = _own(store, name)
        stored = store.update(old.key, old.revision, Content(dataset, text, old.view.what_if))
        if note is not None:
            stored = store.describe(stored.key, stored.view, stored.view.name, note)
    else:
        site = host_of(manifest.start_url) if manifest else ""
        stored = store.add(make_view(name=name, note=note or "", site=site, dataset=dataset, query=text))
    _tell_saved(stored)


@app.command()
@_view_argument
@click.argument("new_name", metavar="NAME", help="Its new name.")
@_note
@options.workspace
def rename(view_name: str, new_name: str, note: str | None, workspace: Path | None) -> None:
    """Give a view another name. Its key stays, so links and scripts go on working."""
    store = _store(workspace)
    old = _own(store, view_name)
    _tell_saved(store.describe(old.key, old.view, new_name, old.view.note if note is None else note))


@app.command()
@_view_argument
@options.yes
@options.workspace
def delete(view_name: str, yes: bool, workspace: Path | None) -> None:
    """Delete a view for good."""
    store = _store(workspace)
    stored = _own(store, view_name)
    confirm(f"Delete the view '{stored.view.name}'?", yes)
    store.delete(stored)
    say(f"Deleted the view '{stored.view.name}'.")


@app.command("import")
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@options.workspace
def import_views(files: Sequence[Path], workspace: Path | None) -> None:
    """Add view files to the workspace."""
    from explorer.workspace.views.store import read_view_file

    views = [read_view_file(file, str(file)) for file in files]
    for view in views:
        view.check_syntax()
    for view in views:
        _tell_saved(_store(workspace).add(view))


@app.command()
@_view_argument
@options.output_file
@options.workspace
def export(view_name: str, output: Path | None, workspace: Path | None) -> None:
    """Print a view's file."""
    from explorer.workspace.views.offered import find_view, offered_views

    view = find_view(offered_views(Workspace(workspace), None, say), view_name).view
    with destination(output) as out:
        out.write(view.to_bytes())


def _store(workspace: Path | None) -> "ViewStore":
    from explorer.workspace.views.offered import saved_views

    return saved_views(Workspace(workspace))


def _own(store: "ViewStore", name: str) -> "StoredView":
    from explorer.workspace.views.offered import built_in_views, find_view

    stored = find_view([*store.read(say), *built_in_views()], name)
    if stored.kind != "saved":
        raise CrawlError(f"'{stored.view.name}' is built in, and stays as it is. Save a view of your own.")
    return stored


def _tell_saved(stored: "StoredView") -> None:
    say(f"Saved '{stored.view.name}', with the key {stored.key}.")
