"""The commands that read a crawl."""

from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from crawler.errors import CrawlError
from explorer.cli import options
from explorer.cli.terminal import Format, destination, is_new_file, say, write_table
from explorer.display import show
from explorer.workspace import Workspace
from oql.errors import OqlError

_TABLE_ROWS = 100


def query(
    name: options.CrawlName,
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="links, pages, external or resources.")],
    text: Annotated[
        str, typer.Argument(metavar="[OQL]", help="The query. Empty means all rows.", show_default=False)
    ] = "",
    output_format: options.OutputFormat = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, not to stdout.")] = None,
    count: Annotated[bool, typer.Option("--count", help="Print only the number of rows.")] = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Run an OQL query on a crawl."""
    from explorer.query.core import Session, with_session
    from oql.parser import parse
    from oql.plan import Plan

    path = Workspace(workspace).find(name)
    chosen = output_format or (_format_of(output) if output and not count else Format.TABLE)

    def print_table(session: Session, plan: Plan, out: BinaryIO) -> None:
        # A table is for reading. One that is asked to be longer, or goes to a file, is whole.
        rows = session.rows(plan, count=_TABLE_ROWS + 1 if plan.limit is None and output is None else None)
        is_cut = plan.limit is None and output is None and len(rows) > _TABLE_ROWS
        cells = [
            [show(value, field.name, plan.dataset.name) for value, (_, field) in zip(row, plan.columns, strict=True)]
            for row in (rows[:_TABLE_ROWS] if is_cut else rows)
        ]
        write_table([name for name, _ in plan.columns], cells, out)
        if is_cut:
            out.flush()
            say(f"The first {_TABLE_ROWS} of {session.count(plan):,} rows. For more, add a limit or use --format csv.")

    def run(session: Session) -> None:
        plan = session.plan(dataset, parse(text))
        if notice := session.crawl.partial_notice():
            say(notice)
        with destination(output) as out:
            if count:
                out.write(b"%d\n" % session.count(plan))
            elif chosen is Format.TABLE:
                print_table(session, plan, out)
            else:
                from explorer.export import write_csv, write_jsonl

                names = [name for name, _ in plan.columns]
                if chosen is Format.CSV:
                    write_csv(names, session.batches(plan), out, is_new_file(out))
                else:
                    write_jsonl(names, session.batches(plan), out)

    try:
        with_session(path, run)
    except OqlError as error:
        raise CrawlError(error.explain(text)) from None


def explore(
    name: Annotated[
        str | None, typer.Argument(metavar="[CRAWL]", help="Default: the newest crawl, else the sample.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="Default: the first free one from 8501.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Open the explorer in your browser."""
    crawls = Workspace(workspace)
    path = crawls.find(name) if name else None

    from explorer.server import serve

    serve(crawls, path, port, open_browser=not no_browser)


def _format_of(output: Path) -> Format:
    extension = output.suffix.lower().removeprefix(".")
    if extension not in (Format.CSV, Format.JSONL):
        raise CrawlError(
            f"Can't tell the format from the name {output.name}. End it in .csv or .jsonl, or give --format."
        )
    return Format(extension)
