"""The commands that make and open files for other people."""

from pathlib import Path
from typing import Annotated

import typer

from explorer.cli import options
from explorer.cli.terminal import say
from explorer.files import destination
from explorer.sharing import SNAPSHOT_ROWS
from explorer.workspace import Workspace

Output = Annotated[Path, typer.Option("--output", metavar="FILE", help="The file to write.", show_default=False)]


def snapshot(
    name: options.CrawlName,
    view_names: Annotated[list[str], typer.Argument(metavar="VIEW...", help="Names or keys of views.")],
    output: Output,
    rows: Annotated[
        int, typer.Option(min=1, max=200_000, metavar="N", help="The most rows of each view that it holds.")
    ] = SNAPSHOT_ROWS,
    workspace: options.WorkspacePath = None,
) -> None:
    """Write views as one HTML file that opens in any browser."""
    from explorer.query.core import with_session
    from explorer.sharing.snapshot import snapshot as make_snapshot
    from explorer.views.offered import find_view, offered_views

    crawl = Workspace(workspace).find(name)
    offered = offered_views(Workspace(workspace), crawl, say)
    views = [find_view(offered, view_name).view for view_name in view_names]
    with destination(output) as out:
        out.write(with_session(crawl, lambda session: make_snapshot(session, views, rows, say)))


def bundle(
    name: options.CrawlName,
    output: Output,
    view_names: Annotated[
        list[str] | None,
        typer.Option("--view", metavar="VIEW", help="A view to put in. Repeatable. Default: this site's views."),
    ] = None,
    workspace: options.WorkspacePath = None,
) -> None:
    """Pack a crawl and its views into one zip file, without stored HTML or credentials."""
    from explorer.sharing.bundle import write_bundle
    from explorer.views.offered import find_view, offered_views, views_to_bundle

    crawl = Workspace(workspace).find(name)
    offered = offered_views(Workspace(workspace), crawl, say)
    chosen = [find_view(offered, name) for name in view_names] if view_names else views_to_bundle(offered, crawl)
    with destination(output) as out:
        write_bundle(crawl, [stored.view for stored in chosen], out)
    say(f"Wrote {output}. Its views: {', '.join(stored.view.name for stored in chosen) or 'none'}.")


def unbundle(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A bundle.")],
    out: options.OutFolder = None,
    workspace: options.WorkspacePath = None,
) -> None:
    """Open a bundle as a new crawl, and print its folder."""
    from explorer.sharing.bundle import open_bundle

    folder = open_bundle(file, Workspace(workspace), out)
    print(folder)
    say(f'Explore it with: linkatlas explore "{folder}"')
