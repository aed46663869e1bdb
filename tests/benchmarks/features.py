"""Every other feature, on real crawls of a blog, at sizes ten times apart."""

import shutil
import sys
from functools import partial

from crawler.reader import open_crawl
from tests.benchmarks import sites
from tests.benchmarks.clicking import time_clicks
from tests.benchmarks.crawling import loopback_flags
from tests.benchmarks.measuring import measure, ours, report
from tests.support.crawls import SAMPLE
from tests.support.processes import free_port

_PYTHON = (
    "import linkatlas, sys; linkatlas.open_crawl(sys.argv[1]).query('links', 'target_status_code = 404').to_pandas()"
)
_SEGMENTS = """
format_version = 1
[[segments]]
name = "Shallow"
filter = "depth <= 3"
[[segments]]
name = "Sevens"
filter = "urlpath matches '7$'"
"""
once = partial(ours, runs=1)


def features(scratch):
    print("| the sample | |")
    _read(SAMPLE, scratch)
    for digits in (4, 5):
        path, later, port = scratch / f"blog{digits}", scratch / "later", free_port()
        with sites.served(scratch, scratch, sites.blog_rules(digits), port) as url:
            _crawl(url, path, digits)
            report("check", once("check", path, *loopback_flags(url)))
        with sites.served(scratch, scratch, sites.blog_rules(digits, last_footer_link=20), port) as url:
            once("crawl", url, "--out", later, "--max-pages", int(0.9 * 10**digits), *loopback_flags(url))
            report(
                "resume, for the last tenth",
                once("crawl", "--out", later, "--resume", "--max-pages", 10**9, *loopback_flags(url)),
            )
        for what in ("pages", "links"):
            report(f"compare {what}, with a footer link changed", once("compare", path, later, what, "--count"))
        report("rezone", once("rezone", later, "--zone", "header=nav"))
        report("bundle", once("bundle", path, "--output", scratch / "bundle.zip"))
        shutil.rmtree(later)
        report("unbundle", once("unbundle", scratch / "bundle.zip", "--out", later))
        shutil.rmtree(later)
        _read(path, scratch)
        time_clicks(path)


def million(scratch):
    with sites.served(scratch, scratch, sites.blog_rules(6)) as url:
        _crawl(url, scratch / "blog6", 6)
    _read(scratch / "blog6", scratch, formats=("csv", "parquet"))
    time_clicks(scratch / "blog6")


def _crawl(url, path, digits):
    figure = once("crawl", url, "--out", path, *loopback_flags(url))
    rows = open_crawl(path).summary.rows
    assert rows["pages"] > 0.95 * 10**digits
    megabytes = sum(file.stat().st_size for file in path.rglob("*")) / 1e6
    report(f"crawl {rows['pages']:,} pages, {rows['links']:,} links, {megabytes:,.0f} MB on disk", figure)


def _read(path, scratch, formats=("csv", "jsonl", "parquet", "xlsx")):
    workspace = ("--workspace", scratch / "workspace")
    report("first rows", once("query", path, "links"))
    report("links to errors, as pandas", measure([sys.executable, "-c", _PYTHON, path], runs=1))
    report("the fix list", once("view", "run", path, "fix-list"))
    report("a what-if", once("what-if", path, "--remove", "position = footer", "--count"))
    (scratch / "segments.toml").write_text(_SEGMENTS)
    once("segments", path, "--load", scratch / "segments.toml", *workspace)
    report(
        "links between segments", once("query", path, "links", "group by origin.segment, target.segment", *workspace)
    )
    for kind in formats:
        rows, file = "category = external" if kind == "xlsx" else "", scratch / f"export.{kind}"
        report(f"export {rows or 'all links'} as {kind}", once("query", path, "links", rows, "--output", file))
        file.unlink()
