"""The commands that make and open files for other people."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from explorer.cli import options
from explorer.cli.commands import Command
from explorer.cli.options import PATH
from explorer.cli.reading import against_of
from explorer.cli.terminal import print_path, say
from explorer.engine.files import destination
from explorer.services.snapshot import SNAPSHOT_ROWS
from explorer.workspace.folder import Workspace

_output = click.option("--output", type=PATH, required=True, metavar="FILE", help="The file to write.")


@click.command(cls=Command)
@options.crawl
@click.argument("view_names", metavar="VIEW...", nargs=-1, required=True, help="Names or keys of views.")
@_output
@click.option(
    "--rows",
    type=click.IntRange(1, 200_000),
    default=SNAPSHOT_ROWS,
    show_default=True,
    metavar="N",
    help="The most rows of each view that it holds.",
)
@options.before
@options.host_map
@options.workspace
def snapshot(
    name: str,
    view_names: Sequence[str],
    output: Path,
    rows: int,
    before: str | None,
    map_host: Sequence[str],
    workspace: Path | None,
) -> None:
    """Write views as one HTML file that opens in any browser."""
    from explorer.services.sessions import SessionCache
    from explorer.services.snapshot.sheets import sheet_of
    from explorer.services.snapshot.sheets import snapshot as make_snapshot
    from explorer.workspace.views.offered import find_view, offered_views

    library = SessionCache(Workspace(workspace))
    crawl, against = library.workspace.find(name), against_of(library.workspace, before, map_host)
    offered = offered_views(library.workspace, crawl, say)
    views = [find_view(offered, view_name) for view_name in view_names]
    sheets = [
        library.use_view(crawl, stored.view, partial(sheet_of, stored, most_rows=rows), against) for stored in views
    ]
    with destination(output) as out:
        out.write(make_snapshot(sheets))
    say(f"Wrote {output}.")
    for sheet in sheets:
        for notice in sheet["notice"].splitlines():
            say(f"{sheet['name']}: {notice}")
        if sheet["total"] > rows:
            say(f"'{sheet['name']}' has {sheet['totalText']}. The snapshot holds the first {rows:,}, and says so.")


@click.command(cls=Command)
@options.crawl
@_output
@click.option(
    "--view",
    "view_names",
    multiple=True,
    metavar="VIEW",
    help="A view to put in. Repeatable. Default: this site's views.",
)
@options.workspace
def bundle(name: str, output: Path, view_names: Sequence[str], workspace: Path | None) -> None:
    """Pack a crawl and its views into one zip file, without stored HTML or credentials."""
    from explorer.workspace.bundle import write_bundle
    from explorer.workspace.segment_file import SegmentFile
    from explorer.workspace.views.offered import find_view, offered_views, views_to_bundle

    crawl = Workspace(workspace).find(name)
    offered = offered_views(Workspace(workspace), crawl, say)
    chosen = [find_view(offered, name) for name in view_names] if view_names else views_to_bundle(offered, crawl)
    with destination(output) as out:
        write_bundle(crawl, [stored.view for stored in chosen], SegmentFile(Workspace(workspace), crawl).read(), out)
    say(f"Wrote {output}. Its views: {', '.join(stored.view.name for stored in chosen) or 'none'}.")


@click.command(cls=Command)
@click.argument("file", type=PATH, help="A bundle.")
@options.out_folder
@options.workspace
def unbundle(file: Path, out: Path | None, workspace: Path | None) -> None:
    """Open a bundle as a new crawl, and print its folder."""
    from explorer.workspace.bundle import open_bundle

    folder = open_bundle(file, Workspace(workspace), out)
    print_path(folder)
    say(f'Explore it with: linkatlas explore "{folder}"')
