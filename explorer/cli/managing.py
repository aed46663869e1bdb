"""The commands that look after the workspace."""

from crawler.store.folder import CrawlFolder
from explorer.cli import options
from explorer.cli.terminal import confirm, say, write_rows
from explorer.workspace import CrawlFacts, Workspace, facts_of


def list_crawls(output_format: options.OutputFormat = None, workspace: options.WorkspacePath = None) -> None:
    """List the crawls in the workspace, newest first, and the samples."""
    rows = [(name, *facts_of(path, say), str(path)) for name, path in Workspace(workspace).crawls().items()]
    write_rows(("name", *CrawlFacts._fields, "folder"), rows, output_format)


def delete(
    name: options.CrawlName,
    yes: options.Yes = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Delete a crawl for good."""
    folder = CrawlFolder(Workspace(workspace).find_own(name))
    confirm(f"Delete {folder.path}, the crawl of {folder.read_manifest().start_url}?", yes)
    folder.delete()
    say(f"Deleted the crawl in {folder.path}.")
