"""The entry point. Each command imports what it needs when it runs, so that `query` starts fast."""

import os
import signal
import sys
from typing import Annotated

import typer

from crawler.errors import CrawlError, is_ctrl_c
from crawler.tuning import without_pandas
from explorer.cli import analysing, crawling, importing, managing, reading, sharing, views
from explorer.cli.terminal import say
from oql.errors import OqlError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    # A traceback with its variables could show a password.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    crawling.crawl,
    reading.explore,
    reading.query,
    reading.fields,
    crawling.check,
    crawling.zones,
    crawling.rezone,
    importing.add_data,
    analysing.what_if,
    analysing.segments,
    analysing.compare,
    analysing.redirects,
    sharing.snapshot,
    sharing.bundle,
    sharing.unbundle,
):
    app.command()(command)
app.command("import")(importing.import_files)
app.command("list")(managing.list_crawls)
app.command()(managing.delete)
app.add_typer(views.app, name="view")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"linkatlas {version('linkatlas')}")
        raise typer.Exit


@app.callback()
def _overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Crawl a site, query its links and pages, and explore them by page zone."""
    if context.invoked_subcommand not in ("explore", "crawl"):
        context.with_resource(without_pandas())


def run() -> None:
    # A polite request to stop saves the work, like Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        app(prog_name="linkatlas")
    except (CrawlError, OqlError) as error:
        say(str(error))
        sys.exit(1)
    except RuntimeError as error:
        if not is_ctrl_c(error):
            raise
        sys.exit(crawling.INTERRUPTED)
    except OSError as error:
        say(f"Can't use {error.filename or 'a file'}: {error.strerror or error}.")
        sys.exit(1)
    except SystemExit as stop:
        # Whoever read our output has had enough, as `head` has. That is no error.
        if isinstance(stop.__context__, BrokenPipeError):
            os._exit(0)
        raise
