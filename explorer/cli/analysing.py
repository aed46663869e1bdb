"""The commands for what-ifs, comparisons, segments and redirect maps."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crawler.base.errors import CrawlError
from explorer.cli import options
from explorer.cli.commands import INTERRUPTED, Command
from explorer.cli.options import PATH, given_settings
from explorer.cli.reading import Output, print_result, read_query
from explorer.cli.terminal import live_progress, say, write_rows
from explorer.datasets.catalogue import COMPARISONS, DATASETS
from explorer.engine.files import Format
from explorer.workspace.folder import Workspace

if TYPE_CHECKING:
    from explorer.datasets.session import Session

_query_argument = click.argument("text", metavar="[OQL]", required=False, help="A query on the result. - reads stdin.")


@click.command("what-if", cls=Command)
@options.crawl
@_query_argument
@click.option("--remove", default="", metavar="FILTER", help="Remove the links that match this OQL filter.")
@click.option("--add", type=PATH, metavar="FILE", help="Add links: an origin and a target on each line.")
@click.option("--fix-redirects", is_flag=True, help="Point links to redirects at their final URL.")
@options.output
@options.workspace
def what_if(
    name: str,
    text: str | None,
    remove: str,
    add: Path | None,
    fix_redirects: bool,
    output_format: Format | None,
    output: Path | None,
    count: bool,
    workspace: Path | None,
) -> None:
    """Recompute Inrank and depth with other links, and list what that does to each page. The crawl is untouched."""
    from crawler.discover.url_list import read_list_text
    from explorer.datasets.what_if import WhatIf
    from explorer.services.sessions import SessionCache

    if not (edits := WhatIf(remove, read_list_text(add) if add else "", fix_redirects)):
        raise CrawlError("Say what changes, with --remove, --add or --fix-redirects.")
    crawls, query = Workspace(workspace), _query("what_if", text)

    def run(session: "Session") -> None:
        print_result(session, "what_if", query, Output(output_format, output, count))
        say(f"{edits.describe(session)} {_tally(session, 'what_if', 'change')}")

    SessionCache(crawls).use(crawls.find(name), run, what_if=edits)


@click.command(cls=Command)
@click.argument("before", help="The earlier crawl.")
@click.argument("after", help="The later crawl.")
@click.argument("what", metavar="[pages|links]", default="pages", help="Default: pages.")
@_query_argument
@options.host_map
@options.output
@options.workspace
def compare(
    before: str,
    after: str,
    what: str,
    text: str | None,
    map_host: Sequence[str],
    output_format: Format | None,
    output: Path | None,
    count: bool,
    workspace: Path | None,
) -> None:
    """List the pages or links that were added, removed or changed between two crawls."""
    from explorer.services.sessions import Against, SessionCache

    dataset = {"pages": "page_changes", "links": "link_changes"}.get(what.lower(), what.lower())
    if dataset not in COMPARISONS:
        raise CrawlError("After the two crawls comes pages or links, and then the query.")
    crawls, query = Workspace(workspace), _query(dataset, text)

    def run(session: "Session") -> None:
        print_result(session, dataset, query, Output(output_format, output, count))
        say(_tally(session, dataset, "change"))

    SessionCache(crawls).use(crawls.find(after), run, against=Against(crawls.find(before), map_host))


@click.command(cls=Command)
@options.crawl
@click.option("--load", type=PATH, metavar="FILE", help="Replace the site's segments, from TOML or Oncrawl's JSON.")
@click.option("--reset", is_flag=True, help="Go back to a segment for each first directory.")
@options.output_format
@options.workspace
def segments(name: str, load: Path | None, reset: bool, output_format: Format | None, workspace: Path | None) -> None:
    """List a site's segments with their pages, or set them."""
    from explorer.services.exploring.breakdowns import segment_sizes
    from explorer.services.sessions import SessionCache
    from explorer.workspace.segment_file import SegmentFile, read_segments

    if load and reset:
        raise CrawlError("Give either --load or --reset.")
    crawls = Workspace(workspace)
    path = crawls.find(name)
    file = SegmentFile(crawls, path)
    if load or reset:
        file.replace(read_segments(load, file.manifest, str(load)) if load else ())
        say(f"Saved to {file.path}.")
    filters = {rule.name: rule.filter for rule in file.read().rules}
    sizes = SessionCache(crawls).use(path, segment_sizes)
    write_rows(
        ("segment", "pages", "filter"), [(name, size, filters.get(name)) for name, size in sizes.items()], output_format
    )


@click.command(cls=Command)
@click.argument("file", type=PATH, help="An old URL and its expected URL on each line.")
@_query_argument
@click.option("--site", metavar="URL", help="The site that paths in the file are on.")
@options.out_folder
@options.output
@options.config
@options.workspace
@options.robot
@options.pace
@options.access
def redirects(
    file: Path,
    text: str | None,
    site: str | None,
    out: Path | None,
    output_format: Format | None,
    output: Path | None,
    count: bool,
    config: Path | None,
    workspace: Path | None,
    **flags: Any,
) -> None:
    """Check a redirect map: request each old URL, and say whether it ends where it should."""
    from crawler.discover.redirect_map import MAP_SETTINGS, parse_redirect_map
    from crawler.discover.url_list import read_list_text
    from crawler.jobs.crawl import crawl
    from explorer.datasets.catalogue import datasets
    from explorer.engine.patterns import regex_problem
    from explorer.services.sessions import SessionCache
    from oql.catalogue import Catalogue
    from oql.reading import read_and_check

    crawls, query = Workspace(workspace), _query("redirect_map", text)
    read_and_check(query, Catalogue(datasets(), regex_problem), "redirect_map")
    old, expected = parse_redirect_map(read_list_text(file), str(file), site)
    folder = crawls.folder_for(old, out, resume=False, kind="redirects")
    with live_progress() as reporter:
        result = crawl(old, folder, MAP_SETTINGS | given_settings(flags, config), reporter, expected=expected)

    def run(session: "Session") -> None:
        print_result(session, "redirect_map", query, Output(output_format, output, count))
        say(_tally(session, "redirect_map", "verdict"))

    SessionCache(crawls).use(folder, run)
    say(f'Query it again with: linkatlas query "{result.path}" redirect_map')
    if result.manifest.ending == "interrupted":
        raise SystemExit(INTERRUPTED)


def _query(dataset: str, text: str | None) -> str:
    return DATASETS[dataset].opening if text is None else read_query(text)


def _tally(session: "Session", dataset: str, field: str) -> str:
    from explorer.engine.editing import DatasetQuery
    from explorer.services.exploring.breakdowns import break_down
    from oql.ast import Query

    slices = break_down(session, DatasetQuery(dataset, Query()), [field])
    counts = ", ".join(f"{part.size:,} {part.values[0]}" for part in slices)
    return f"{DATASETS[dataset].noun[0].upper()}{DATASETS[dataset].noun[1:]}s: {counts or 'none'}."
