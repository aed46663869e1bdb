"""The commands that look after the workspace."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from crawler.errors import CrawlError
from crawler.store.folder import CrawlFolder, read_summary
from explorer.cli import options
from explorer.cli.terminal import say, write_rows
from explorer.workspace import Workspace, is_sample


def list_crawls(output_format: options.OutputFormat = None, workspace: options.WorkspacePath = None) -> None:
    """List the crawls in the workspace, newest first, and the samples."""
    rows = [(name, *_describe(path), str(path)) for name, path in Workspace(workspace).crawls().items()]
    write_rows(("name", "start_url", "started", "state", "pages", "links", "folder"), rows, output_format)


def delete(
    name: options.CrawlName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Delete a crawl for good."""
    folder = CrawlFolder(Workspace(workspace).find_own(name))
    question = f"Delete {folder.path}, the crawl of {folder.read_manifest().start_url}?"
    if not (yes or sys.stdin.isatty()):
        raise CrawlError(f"{question} Add --yes to confirm.")
    if not yes:
        typer.confirm(question, abort=True, err=True)
    folder.delete()
    say(f"Deleted the crawl in {folder.path}.")


def _describe(path: Path) -> tuple[Any, ...]:
    """From what is on disk now. A list must not wait for tables to be built, or fail on one bad crawl."""
    folder = CrawlFolder(path)
    try:
        manifest = folder.read_manifest()
    except CrawlError as error:
        say(str(error))
        return None, None, "unreadable", None, None
    state = "sample" if is_sample(path) else manifest.ending or ("running" if folder.is_running() else "interrupted")
    tables = folder.latest_tables()
    summary = read_summary(tables) if tables and manifest.ending else None
    rows = summary.rows if summary else {}
    return manifest.start_url, manifest.started_at, state, rows.get("pages"), rows.get("links")
