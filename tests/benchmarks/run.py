"""Times each feature as users run it: whole commands, with the peak memory of all their processes.

Needs nginx. `python -m tests.benchmarks.run [GROUP...]` runs some of the groups.
"""

import contextlib
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import sync_playwright

from crawler.reader import open_crawl
from crawler.render.browsers import find_installed
from tests.benchmarks import sites
from tests.support import large_crawl
from tests.support.crawls import COMMAND, SAMPLE
from tests.support.processes import descendants, free_port, serving

RUNS = 3
PYTHON_DOCS = Path("/usr/share/doc/python3/html")
QUERIES = {
    "count one zone": ["position = footer", "--count"],
    "first rows": ["qualifying"],
    "target contains": ['target contains "product-1234"'],
    "one page's inlinks": [f'target = "{large_crawl.url_of(777)}"'],
    "both ends": ["origin.depth <= 2 and target.status_code = 404", "--count"],
    "sorted by target": ["position = main order by target desc"],
    "top targets": ["qualifying group by target limit 100"],
    "a list of 3,000 URLs": [
        f"target in ({', '.join(repr(f'/category-{n % 200}/product-{n}') for n in range(100, 3100))})",
        "--count",
    ],
    "sorted by juice": ["order by juice desc"],
}


def megabytes(process):
    """Shared pages are split between their users, so that a browser's processes add up."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [psutil.Process(process.pid), *descendants(process)]:
            with contextlib.suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total / 1e6


def measure(name, *arguments, before=lambda: None, runs=RUNS):
    seconds, peak = [], 0
    for _ in range(runs):
        before()
        started = time.perf_counter()
        process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            peak = max(peak, megabytes(process))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.25 if time.perf_counter() - started < 2 else 1)
        assert process.returncode == 0, name
        seconds.append(time.perf_counter() - started)
    print(f"| {name} | {statistics.median(seconds):.1f} s | {peak:,.0f} MB |", flush=True)


def time_crawl(name, root, scratch, *flags, links=None):
    out = scratch / "crawl"
    with sites.served(root, scratch) as url:
        only_loopback = f"*={url.split('/')[2]}"
        arguments = ["crawl", url, "--out", out, "--rate", "0", "--connect-to", only_loopback, *flags]
        measure(name, *arguments, before=lambda: shutil.rmtree(out, ignore_errors=True))
    summary = open_crawl(out).summary
    assert links in (None, summary.rows["links"]), f"found {summary.rows['links']} links of {links}"
    print(f"|   {summary.fetched_pages:,} pages, {summary.rows['links']:,} links | | |")
    return out


def crawling(scratch):
    for pages in (2000, 20_000):
        links = sites.write_shop(scratch / f"shop{pages}", pages)
        out = time_crawl("crawl a shop", scratch / f"shop{pages}", scratch, "--render", "never", links=links)
    measure("rezone it", "rezone", out, "--zone", "nav=.menu")
    for output_format in ("csv", "jsonl"):
        measure(f"export its links as {output_format}", "query", out, "links", "--format", output_format)
    time_crawl("crawl the Python documentation", PYTHON_DOCS, scratch, "--render", "never")


def rendering(scratch):
    links = sites.write_scripted(scratch / "scripted", 500)
    time_crawl("render pages whose links come by script, fetch and timer", scratch / "scripted", scratch, links=links)
    time_crawl("render the Python documentation", PYTHON_DOCS, scratch)


def time_clicks(crawl):
    port = free_port()
    command = [*COMMAND, "explore", crawl, "--no-browser", "--port", port]
    with serving(command, port, stderr=subprocess.DEVNULL) as server, sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = playwright.chromium.launch(executable_path=find_installed(), args=flags).new_page()
        page.set_default_timeout(300_000)
        page.goto(f"http://127.0.0.1:{port}/")
        page.locator("tbody tr").first.wait_for()

        def click(control):
            place, started = page.locator("#rows").get_attribute("data-place"), time.perf_counter()
            control.click()
            page.wait_for_function("place => ![place, undefined].includes(window.rows?.dataset.place)", arg=place)
            seconds = time.perf_counter() - started
            page.get_by_role("group", name="To segment").wait_for()
            page.locator(".st-key-running button").wait_for(state="detached")
            return seconds

        controls = {
            "a zone": [page.get_by_role("checkbox", name=zone) for zone in ("Footer", "Main", "Aside")],
            "the next page": [page.get_by_role("button", name="Next page")] * 3,
            "a column's header": [
                page.get_by_role("button", name=name) for name in ("Juice", "Target: Full URL", "Anchor")
            ],
        }
        for name, three in controls.items():
            print(
                f"| click on {name} | {statistics.median(map(click, three)):.2f} s | {megabytes(server):,.0f} MB |",
                flush=True,
            )


def querying(scratch):
    print("| the sample | | |")
    measure("first rows", "query", SAMPLE, "links")
    time_clicks(SAMPLE)
    for pages in (100_000, 1_000_000):
        print(f"| {pages:,} pages, {100 * pages:,} links | | |")
        path = scratch / f"large{pages}"
        large_crawl.write_journal(path, pages)
        measure("analyse", "query", path, "pages", "--count", runs=1)
        for name, arguments in QUERIES.items():
            measure(name, "query", path, "links", *arguments)
        measure("export all links as csv", "query", path, "links", "--format", "csv", runs=1)
        measure("what if the footer goes", "what-if", path, "--remove", "position = footer", "--count")
        measure("the fix list", "view", "run", path, "fix-list")
        for what in ("pages", "links"):
            measure(f"compare its {what} with its own", "compare", path, path, what, "--count", runs=1)
        time_clicks(path)


if __name__ == "__main__":
    groups = {group.__name__: group for group in (crawling, rendering, querying)}
    for group in sys.argv[1:] or groups:
        with TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)
            groups[group](Path(folder))
