"""How well zones are detected on whole real sites, and what detection adds to the time of a crawl."""

import shutil
import statistics
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser

from tests.benchmarks import sites
from tests.benchmarks.crawling import loopback_flags
from tests.benchmarks.measuring import ours
from tests.benchmarks.zone_sites import SITES, disguised, folder_of, labels_of
from tests.support.crawls import Result

_KINDS = ("template", "running_text", "listing")
_TIMED_RUNS = 5


def zones(scratch):
    print("| Site | Pages | Template links that leave main | Running text that stays | Listings that stay |")
    for name, site in SITES.items():
        plain = shutil.copytree(folder_of(name), scratch / name, ignore_dangling_symlinks=True)
        hashed = shutil.copytree(plain, scratch / f"{name}-hashed")
        for page in hashed.rglob("*.html"):
            page.write_bytes(disguised(page.read_bytes()))
        (pages, first), (_, second) = (_accuracy(site, plain, served, scratch) for served in (plain, hashed))
        print(f"| {name} | {pages:,} |", *(f"{first[kind]} / {second[kind]} |" for kind in _KINDS), flush=True)
    sites.write_shop(scratch / "zoned-shop", 20_000)
    for copy in range(10):
        shutil.copytree(scratch / "postgresql", scratch / "manuals" / str(copy))
    (scratch / "manuals" / "index.html").write_text("".join(f"<a href={n}/index.html>{n}</a>" for n in range(10)))
    timed = {"Python's manual": Path("/usr/share/doc/python3/html"), "PostgreSQL's manual": scratch / "postgresql"}
    (scratch / "nested").mkdir()
    (scratch / "nested" / "index.html").write_text("<div role=banner><p>x</p>" * 6000 + "<h1>T</h1>")
    timed |= {"Ten copies of it": scratch / "manuals", "A shop": scratch / "zoned-shop"}
    for name, root in (timed | {"One page of 6,000 nested roles": scratch / "nested"}).items():
        _cost(name, root, scratch)


def _crawl(url, start, out, *flags):
    shutil.rmtree(out, ignore_errors=True)
    return ours("crawl", url + start, "--out", out, "--render", "never", *loopback_flags(url), *flags, runs=1).seconds


def _accuracy(site, plain, served, scratch):
    """The number of pages, and for each kind of link the share that is on its right side."""
    with sites.served(served, scratch) as url:
        _crawl(url, site.start, scratch / "crawl")
    by_page, right, total = {}, Counter(), Counter()
    for origin, *link in Result(scratch / "crawl").values("links", "select origin, href, position"):
        by_page.setdefault(origin, []).append(link)
    for origin, links in by_page.items():
        path = unquote(urlsplit(origin).path[1:])
        path = Path(path, "index.html") if (plain / path).is_dir() else path
        hrefs = (link.attributes["href"] for link in LexborHTMLParser((served / path).read_bytes()).css("a[href]"))
        labelled = zip(filter(None, hrefs), labels_of(site, (plain / path).read_bytes()), strict=True)
        for href, position in links:
            # An element with a mailto: or a malformed href has a label, but is no link.
            label = next(
                label
                for written, label in labelled
                if written.encode("ascii", "ignore") == href.encode("ascii", "ignore")
            )
            total[label] += 1
            right[label] += (position == "main") != (label == "template")
    return len(by_page), {kind: f"{right[kind] / total[kind]:.1%}" if total[kind] else "–" for kind in _KINDS}


def _cost(name, root, scratch):
    """The two kinds of crawl take turns, so that a busy moment of the machine slows both."""
    with sites.served(root, scratch) as url:
        runs = [
            [_crawl(url, "", scratch / "crawl", flag) for flag in ("--no-detect-zones", "--detect-zones")]
            for _ in range(_TIMED_RUNS)
        ]
    without, with_detection = map(statistics.median, zip(*runs, strict=True))
    print(f"| {name} | {without:.1f} s | {with_detection:.1f} s | {with_detection / without - 1:+.0%} |", flush=True)
