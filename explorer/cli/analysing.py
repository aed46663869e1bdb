"""The commands for what-ifs, comparisons, segments and redirect maps."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crawler.errors import CrawlError
from explorer.catalogue import COMPARISONS, DATASETS
from explorer.cli import options
from explorer.cli.crawling import INTERRUPTED
from explorer.cli.options import given_settings
from explorer.cli.reading import Output, print_result, read_query
from explorer.cli.terminal import live_progress, say, write_rows
from explorer.workspace import Workspace

if TYPE_CHECKING:
    from explorer.query.core import Session

Query = Annotated[
    str | None, typer.Argument(metavar="[OQL]", help="A query on the result. - reads stdin.", show_default=False)
]


def what_if(
    name: options.CrawlName,
    text: Query = None,
    remove: Annotated[str, typer.Option(metavar="FILTER", help="Remove the links that match this OQL filter.")] = "",
    add: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add links: an origin and a target on each line.")
    ] = None,
    fix_redirects: Annotated[
        bool, typer.Option("--fix-redirects", help="Point links to redirects at their final URL.")
    ] = False,
    output_format: options.OutputFormat = None,
    output: options.OutputFile = None,
    count: options.CountOnly = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Recompute Inrank and depth with other links, and list what that does to each page. The crawl is untouched."""
    from crawler.discover.url_list import read_list_text
    from explorer.analysis.what_if import WhatIf
    from explorer.library import Library

    if not (edits := WhatIf(remove, read_list_text(add) if add else "", fix_redirects)):
        raise CrawlError("Say what changes, with --remove, --add or --fix-redirects.")
    crawls, query = Workspace(workspace), _query("what_if", text)

    def run(session: "Session") -> None:
        print_result(session, "what_if", query, Output(output_format, output, count))
        say(f"{edits.describe(session)} {_tally(session, 'what_if', 'change')}")

    Library(crawls).use(crawls.find(name), run, what_if=edits)


def compare(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="The earlier crawl.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="The later crawl.")],
    what: Annotated[str, typer.Argument(metavar="[pages|links]", show_default=False)] = "pages",
    text: Query = None,
    map_host: options.HostMap = None,
    output_format: options.OutputFormat = None,
    output: options.OutputFile = None,
    count: options.CountOnly = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """List the pages or links that were added, removed or changed between two crawls."""
    from explorer.library import Against, Library

    dataset = {"pages": "page_changes", "links": "link_changes"}.get(what.lower(), what.lower())
    if dataset not in COMPARISONS:
        raise CrawlError("After the two crawls comes pages or links, and then the query.")
    crawls, query = Workspace(workspace), _query(dataset, text)

    def run(session: "Session") -> None:
        print_result(session, dataset, query, Output(output_format, output, count))
        say(_tally(session, dataset, "change"))

    Library(crawls).use(crawls.find(after), run, against=Against(crawls.find(before), map_host or ()))


def segments(
    name: options.CrawlName,
    load: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Replace the site's segments, from TOML or Oncrawl's JSON.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to a segment for each first directory.")] = False,
    output_format: options.OutputFormat = None,
    workspace: options.WorkspacePath = None,
) -> None:
    """List a site's segments with their pages, or set them."""
    from explorer.analysis.segment_file import SegmentFile, read_segments
    from explorer.library import Library
    from explorer.query.breakdowns import segment_sizes

    if load and reset:
        raise CrawlError("Give either --load or --reset.")
    crawls = Workspace(workspace)
    path = crawls.find(name)
    file = SegmentFile(crawls, path)
    if load or reset:
        file.replace(read_segments(load, file.manifest, str(load)) if load else ())
        say(f"Saved to {file.path}.")
    filters = {rule.name: rule.filter for rule in file.read().rules}
    sizes = Library(crawls).use(path, segment_sizes)
    write_rows(
        ("segment", "pages", "filter"), [(name, size, filters.get(name)) for name, size in sizes.items()], output_format
    )


def redirects(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An old URL and its expected URL on each line.")],
    text: Query = None,
    site: Annotated[str | None, typer.Option(metavar="URL", help="The site that paths in the file are on.")] = None,
    out: options.OutFolder = None,
    output_format: options.OutputFormat = None,
    output: options.OutputFile = None,
    count: options.CountOnly = False,
    config: options.Config = None,
    workspace: options.WorkspacePath = None,
    rate: options.Rate = None,
    concurrency: options.Concurrency = None,
    timeout: options.Timeout = None,
    ignore_robots: options.IgnoreRobots = None,
    user_agent: options.UserAgent = None,
    headers: options.Headers = None,
    cookies: options.Cookies = None,
    basic_auth: options.BasicAuth = None,
    proxy: options.Proxy = None,
    connect_to: options.ConnectTo = None,
    ca_file: options.CaFile = None,
) -> None:
    """Check a redirect map: request each old URL, and say whether it ends where it should."""
    from crawler.discover.redirect_map import MAP_SETTINGS, parse_redirect_map
    from crawler.discover.url_list import read_list_text
    from crawler.jobs.crawl import crawl
    from explorer.catalogue import datasets
    from explorer.library import Library
    from explorer.query.patterns import regex_problem
    from oql.catalogue import Catalogue
    from oql.reading import read_and_check

    crawls, query = Workspace(workspace), _query("redirect_map", text)
    read_and_check(query, Catalogue(datasets(), regex_problem), "redirect_map")
    old, expected = parse_redirect_map(read_list_text(file), str(file), site)
    folder = crawls.folder_for(old, out, resume=False, kind="redirects")
    with live_progress() as reporter:
        result = crawl(old, folder, MAP_SETTINGS | given_settings(context, config), reporter, expected=expected)

    def run(session: "Session") -> None:
        print_result(session, "redirect_map", query, Output(output_format, output, count))
        say(_tally(session, "redirect_map", "verdict"))

    Library(crawls).use(folder, run)
    say(f'Query it again with: linkatlas query "{result.path}" redirect_map')
    if result.manifest.ending == "interrupted":
        raise typer.Exit(INTERRUPTED)


def _query(dataset: str, text: str | None) -> str:
    return DATASETS[dataset].opening if text is None else read_query(text)


def _tally(session: "Session", dataset: str, field: str) -> str:
    from explorer.query.breakdowns import break_down
    from explorer.query.editing import DatasetQuery
    from oql.ast import Query

    slices = break_down(session, DatasetQuery(dataset, Query()), [field])
    counts = ", ".join(f"{part.size:,} {part.values[0]}" for part in slices)
    return f"{DATASETS[dataset].noun[0].upper()}{DATASETS[dataset].noun[1:]}s: {counts or 'none'}."
