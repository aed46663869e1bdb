"""The commands that bring in other tools' files."""

from collections.abc import Sequence
from pathlib import Path

import click

from crawler.base.errors import CrawlError
from explorer.cli import options
from explorer.cli.commands import Command
from explorer.cli.options import PATH
from explorer.cli.terminal import live_progress, print_path, say
from explorer.datasets.display import plural
from explorer.workspace.folder import Workspace

_MARKS = {"point": ".", "comma": ","}


@click.command("import", cls=Command)
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True, help="Exports of links, and of pages.")
@options.out_folder
@click.option("--start", metavar="URL", help="The page of depth 0. Default: the home page.")
@click.option(
    "--host", multiple=True, metavar="NAME", help="An internal host. Repeatable. Default: those of the sources."
)
@click.option("--column", multiple=True, metavar="ROLE=HEADER", help="Name a column, as in source=From. Repeatable.")
@options.workspace
def import_files(
    files: Sequence[Path],
    out: Path | None,
    start: str | None,
    host: Sequence[str],
    column: Sequence[str],
    workspace: Path | None,
) -> None:
    """Make a crawl from Screaming Frog's or Oncrawl's exports, or any table of links, and print its folder."""
    from crawler.jobs.importing import import_files as run
    from crawler.model.settings import table_of

    folder = out.expanduser() if out else Workspace(workspace).folder_for_import(files[0].name)
    with live_progress() as reporter:
        result = run(
            [(file, file.name) for file in files],
            folder,
            reporter,
            start,
            host,
            table_of("columns", column, "--column"),
        )
    rows = result.summary.rows
    say(f"Imported {plural(rows['pages'], 'page')} and {plural(rows['links'], 'link')}.")
    print_path(result.path)
    say(f'Explore it with: linkatlas explore "{result.path}"')


@click.command("add-data", cls=Command)
@options.crawl
@click.argument("file", type=PATH, required=False, help="Search Console's Pages export, or any table with URLs.")
@click.option("--url-column", default="", metavar="HEADER", help="The column with the URLs or paths.")
@click.option("--prefix", default="", metavar="WORD", help="Start each new field's name with this.")
@click.option(
    "--duplicates",
    type=click.Choice(("refuse", "sum", "first")),
    default="refuse",
    show_default=True,
    help="What to do with different rows about one page.",
)
@click.option("--decimal", type=click.Choice(_MARKS), help="The decimal mark, if the numbers do not show it.")
@click.option("--remove", multiple=True, metavar="FIELD", help="Take an added field away instead. Repeatable.")
@options.workspace
def add_data(
    name: str, file: Path | None, decimal: str | None, remove: Sequence[str], workspace: Path | None, **chosen: str
) -> None:
    """Add the columns of a table to a crawl's pages, as fields."""
    from crawler.jobs import adding_data

    if bool(file) == bool(remove):
        raise CrawlError("Give either a file to add, or --remove with a field.")
    path = Workspace(workspace).find_own(name)
    with live_progress() as reporter:
        if file:
            adding_data.add_data(path, (file, file.name), reporter, decimal=decimal and _MARKS[decimal], **chosen)
        else:
            adding_data.remove_data(path, remove, reporter)
