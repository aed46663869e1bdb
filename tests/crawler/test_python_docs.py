"""A real site: the crawler against an independent reading of Chromium's DOM."""

import random
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.crawls import Result, linkatlas, require
from tests.support.dom_reference import read_dom

pytestmark = pytest.mark.slow

DOCS = Path("/usr/share/doc/python3/html")
ZONES = [
    ("footer", "div.footer"),
    ("nav", "div.related"),
    ("aside", ".sphinxsidebar"),
    ("header", ".mobile-nav"),
]


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def docs():
    require(DOCS.is_dir(), "Debian's python3-doc")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=DOCS)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize("render", ["auto", "never"])
def test_a_tags_hrefs_and_zones_equal_chromiums(docs, chromium, tmp_path, render):
    files = sorted(path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.html") if path.stat().st_size < 150_000)
    urls = [f"http://127.0.0.1:{docs}/{name}" for name in ["index.html", *random.Random(3).sample(files, 31)]]
    (tmp_path / "urls.txt").write_text("\n".join(urls))
    default, custom = tmp_path / "default", tmp_path / "custom"
    flags = ["--out", default, "--render", render, "--rate", "0", "--connect-to", f"*=127.0.0.1:{docs}"]
    assert linkatlas("crawl", "--list", tmp_path / "urls.txt", "--no-detect-zones", *flags).returncode == 0
    shutil.copytree(default, custom)
    assert linkatlas("rezone", custom, *(f"--zone={zone}={selector}" for zone, selector in ZONES)).returncode == 0
    default, custom = Result(default), Result(custom)

    zones_seen = set()
    for url, a_tags, links in read_dom(chromium, urls, ZONES, scripts=render == "auto"):
        assert default.page(url, "a_tags", "rendered") == (a_tags, render == "auto")
        assert default.links(url, "href, position") == [(href, zone) for href, _, zone, _ in links]
        assert custom.links(url, "position") == [zone for *_, zone in links]
        pairs = zip(default.links(url), links, strict=True)
        assert all(target == resolved for target, (_, resolved, _, _) in pairs if "?" not in resolved)
        zones_seen.update(zone for *_, zone in links)
    assert zones_seen == {"header", "footer", "nav", "aside", "main"}
