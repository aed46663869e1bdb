"""The commands that read a crawl."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import click

from crawler.base.errors import CrawlError
from crawler.store.folder import CrawlFolder
from explorer.cli import options
from explorer.cli.commands import Command
from explorer.cli.terminal import fit_for, live_progress, say, write_rows, write_table
from explorer.datasets.catalogue import STORED_TABLES, datasets, is_own_field
from explorer.datasets.display import show
from explorer.engine.files import Format, destination
from explorer.workspace.folder import Workspace
from oql.catalogue import Catalogue
from oql.plan import Plan

if TYPE_CHECKING:
    from explorer.datasets.session import Session
    from explorer.services.sessions import Against

_TABLE_ROWS = 100


class Output(NamedTuple):
    format: Format | None
    file: Path | None
    is_count: bool


@click.command(cls=Command)
@options.crawl
@options.dataset
@options.query
@options.output
@click.option("--sql", is_flag=True, help="Print SQL that runs as it is in DuckDB.")
@click.option("--oncrawl", is_flag=True, help="Print the filter as Oncrawl's JSON.")
@click.option("--oql", is_flag=True, help="Print the query as canonical OQL.")
@options.workspace
def query(
    name: str,
    dataset: str,
    text: str,
    output_format: Format | None,
    output: Path | None,
    count: bool,
    sql: bool,
    oncrawl: bool,
    oql: bool,
    workspace: Path | None,
) -> None:
    """Run an OQL query on a crawl."""
    from explorer.services.sessions import SessionCache
    from oql.json_writer import write_json
    from oql.printer import to_text

    if sql + oncrawl + oql > 1:
        raise CrawlError("Give only one of --sql, --oncrawl and --oql.")
    path, text = Workspace(workspace).find(name), read_query(text)

    def run(session: "Session") -> None:
        if not (sql or oncrawl or oql):
            print_result(session, dataset, text, Output(output_format, output, count))
            return
        tree, plan = session.prepare(dataset, text)
        for notice in filter(None, (session.crawl.outdated_notice(), *session.predated(plan)) if sql else ()):
            say(notice)
        answer = (
            session.sql(plan, only_count=count) if sql
            else write_json(tree, session.catalogue, dataset) if oncrawl
            else to_text(tree)
        )  # fmt: skip
        with destination(output) as out:
            out.write(f"{answer}\n".encode())

    SessionCache(Workspace(workspace)).use(path, run)


@click.command(cls=Command)
@click.argument("first", metavar="[CRAWL]", required=False, help="For its custom fields too.")
@click.argument("second", metavar="[DATASET]", required=False, help="Default: all of them.")
@options.output_format
@options.workspace
def fields(first: str | None, second: str | None, output_format: Format | None, workspace: Path | None) -> None:
    """List the fields that queries can use."""
    name, dataset = (None, first) if second is None and (first or "").lower() in datasets() else (first, second)
    manifest = CrawlFolder(Workspace(workspace).find(name)).read_manifest() if name else None
    catalogue = Catalogue(datasets(manifest), lambda _: None)
    rows = [
        (chosen.name, field.name, field.type_name, field.meaning, list(field.values))
        for chosen in ([catalogue.dataset(dataset)] if dataset else catalogue.datasets.values())
        for field in chosen.fields.values()
        if is_own_field(chosen, field)
    ]
    write_rows(("dataset", "field", "type", "meaning", "values"), rows, output_format)
    say("On links, origin.F and target.F are the page fields F of the two ends.")
    say("what_if has every page field too, and page_changes has each as before.F and after.F.")


@click.command(cls=Command)
@click.argument("name", metavar="[CRAWL]", required=False, help="Default: the newest crawl, else the sample.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="Default: the first free one from 8501.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. Beyond this machine, a token is required.",
)
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="A name, or a proxy's address, under which people reach it. Repeatable.",
)
@click.option("--new-token", is_flag=True, help="Withdraw every link that was given out.")
@options.workspace
def explore(
    name: str | None,
    port: int | None,
    no_browser: bool,
    host: str,
    allow_host: Sequence[str],
    new_token: bool,
    workspace: Path | None,
) -> None:
    """Open the explorer in your browser."""
    crawls = Workspace(workspace)
    path = crawls.find(name) if name else None

    from explorer.web.server.run import serve

    serve(crawls, path, port, not no_browser, host, allow_host, new_token)


def read_query(argument: str) -> str:
    if argument != "-":
        return argument
    from crawler.base.user_files import decode
    from oql.parser import MAX_BYTES

    # Enough to be refused as too long, in whichever encoding it was saved.
    return decode(sys.stdin.buffer.read(2 * MAX_BYTES + 4))


def print_result(session: "Session", dataset: str, text: str, output: Output) -> None:
    _, plan = session.prepare(dataset, text)
    chosen = output.format or (Format.of_file(output.file) if output.file and not output.is_count else Format.TABLE)
    for notice in session.notices(plan):
        say(notice)
    derive_with_progress(session, plan.dataset.name)
    with destination(output.file) as out:
        if output.is_count:
            out.write(f"{session.count(plan)}\n".encode())
        elif chosen is Format.TABLE:
            _print_table(session, plan, out, is_whole=output.file is not None or plan.limit is not None)
        else:
            from explorer.engine.export.writing import write

            write(fit_for(out, chosen), plan.names, partial(session.pieces, plan), out, tell=say)


def against_of(workspace: Workspace, before: str | None, hosts: Sequence[str]) -> "Against | None":
    from explorer.services.sessions import Against

    if hosts and not before:
        raise CrawlError("--map-host needs --before, to name the other crawl.")
    return Against(workspace.find(before), hosts) if before else None


def derive_with_progress(session: "Session", dataset: str) -> None:
    if dataset not in STORED_TABLES:
        with live_progress() as reporter:
            session.derive(dataset, lambda stage, done: reporter.progress.restart(f"{stage}: {done:.0%}", "", 0))


def _print_table(session: "Session", plan: Plan, out: BinaryIO, is_whole: bool) -> None:
    rows = session.rows(plan, count=None if is_whole else _TABLE_ROWS + 1)
    total = session.count(plan) if not is_whole and len(rows) > _TABLE_ROWS else None
    cells = [
        [show(value, field.name, plan.dataset.name) for value, (_, field) in zip(row, plan.columns, strict=True)]
        for row in (rows[:_TABLE_ROWS] if total else rows)
    ]
    write_table(plan.names, cells, out)
    out.flush()
    if not rows:
        say("No rows match.")
    if total:
        say(f"The first {_TABLE_ROWS} of {total:,} rows. For more, add a limit or use --format csv.")
