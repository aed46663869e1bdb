"""Every other feature, on real crawls of a blog, at sizes ten times apart."""

import shutil
import sys
from functools import partial

from crawler.analyse.opening import open_crawl
from tests.benchmarks import sites
from tests.benchmarks.clicking import time_browser_features, time_clicks
from tests.benchmarks.crawling import loopback_flags
from tests.benchmarks.exports import write_all_inlinks
from tests.benchmarks.measuring import measure, ours, report
from tests.support.crawls import REDESIGN, SAMPLE
from tests.support.processes import free_port

_PYTHON = {
    "links to errors, as pandas": "crawl.query('links', 'target_status_code = 404').to_pandas()",
    "a what-if": "crawl.what_if(remove='position = footer').to_arrow()",
}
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
    time_browser_features(REDESIGN, scratch / "workspace")
    for digits in (4, 5):
        path, later, port = scratch / f"site{digits}" / "blog", scratch / "later", free_port()
        with sites.served(scratch, scratch, sites.blog_rules(digits), port) as url:
            _crawl(url, path, digits)
        with sites.served(scratch, scratch, sites.blog_rules(digits, last_footer_link=20), port) as url:
            once("crawl", url, "--out", later, "--max-pages", int(0.9 * 10**digits), *loopback_flags(url))
            report(
                "resume, for the last tenth",
                once("crawl", "--out", later, "--resume", "--max-pages", 10**9, *loopback_flags(url)),
            )
        export = scratch / "all_inlinks.csv"
        write_all_inlinks(export, 10**digits)
        report("import", once("import", export, "--out", scratch / "imported"))
        _python("import", f"linkatlas.import_files({str(export)!r}, out={str(scratch / 'imported' / 'again')!r})", path)
        _compare(path, later, export)
        report("rezone", once("rezone", later, "--zone", "header=nav"))
        for folder in (later, scratch / "imported"):
            shutil.rmtree(folder)
        _bundle(path, later)
        shutil.rmtree(later)
        _read(path, scratch)
        time_clicks(path)


def million(scratch):
    path, copy = scratch / "blog6", scratch / "site6" / "copy"
    with sites.served(scratch, scratch, sites.blog_rules(6)) as url:
        _crawl(url, path, 6)
    _read(path, scratch, formats=("csv", "parquet"))
    time_clicks(path)
    _bundle(path, copy)
    for what in ("pages", "links"):
        report(f"compare {what}, with no change", once("compare", copy, path, what, "--count"))


def _python(name, code, path):
    program = f"import linkatlas, sys; crawl = linkatlas.open_crawl(sys.argv[1]); {code}"
    report(f"Python: {name}", measure([sys.executable, "-c", program, path], runs=1))


def _compare(path, later, export):
    for what in ("page", "link"):
        report(f"compare {what}s, with a footer link changed", once("compare", path, later, f"{what}s", "--count"))
        _python(f"compare {what}s", f"crawl.{what}_changes(linkatlas.open_crawl({str(path)!r})).to_arrow()", later)
    time_browser_features(later, path.parent, export)


def _bundle(path, copy):
    file = path.with_suffix(".zip")
    report("bundle", once("bundle", path, "--output", file))
    report("unbundle", once("unbundle", file, "--out", copy))
    file.unlink()


def _crawl(url, path, digits):
    figure = once("crawl", url, "--out", path, *loopback_flags(url))
    rows = open_crawl(path).summary.rows
    assert rows["pages"] > 0.95 * 10**digits
    megabytes = sum(file.stat().st_size for file in path.rglob("*")) / 1e6
    report(f"crawl {rows['pages']:,} pages, {rows['links']:,} links, {megabytes:,.0f} MB on disk", figure)
    report("check", once("check", path, *loopback_flags(url)))


def _read(path, scratch, formats=("csv", "jsonl", "parquet", "xlsx")):
    workspace = ("--workspace", scratch / "workspace")
    report("first rows", once("query", path, "links"))
    for name, code in _PYTHON.items():
        _python(name, code, path)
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
