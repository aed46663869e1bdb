"""Sites built from npm with real frameworks, and served through nginx with a log of what reached them.

The templates are in `framework_sources`. Each uses its framework's link component with the default prefetching.
"""

import hashlib
import json
import os
import random
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.crawls import ROOT
from tests.support.processes import free_port, serving

SOURCES, BUILDS = Path(__file__).parent / "framework_sources", (ROOT / ".peers" / "sites").resolve()
# The shop and the magazine have a page for each section too.
PAGES = {"docusaurus": 201, "next": 211, "nuxt": 211}
_STATIC = {"docusaurus": "build", "nuxt": ".output/public"}
_SECTIONS = ["ceiling", "wall", "floor", "desk", "bedside", "garden", "kitchen", "bathroom", "shades", "bulbs"]
_WORDS = ["lamp", "brass", "shade", "warm", "light", "room", "oak", "glass", "linen", "copper", "soft", "bright"]
_QUIET = {"NEXT_TELEMETRY_DISABLED": "1", "NUXT_TELEMETRY_DISABLED": "1", "NO_UPDATE_NOTIFIER": "1"}
# With no master process nginx stays the same user, who can read the checkout.
_NGINX = """daemon off; master_process off; pid {log}.pid; error_log stderr; events {{ worker_connections 4096; }}
http {{ log_format requests '$request_method $request_uri $status "$http_sec_purpose"'; access_log {log} requests;
  log_not_found off; keepalive_requests 1000000;
  types {{ text/html html; text/css css; text/javascript js; application/json json; image/svg+xml svg; }}
  server {{ listen 127.0.0.1:{port}; {rules} }} }}"""


def catalogue(per_section=20):
    """What every site shows: items in sections, each with some text and cross-links."""
    chance = random.Random(1)
    sections = [
        {"slug": slug, "name": slug.title(), "items": [f"{slug}-{number:02}" for number in range(per_section)]}
        for slug in _SECTIONS
    ]
    slugs, items = [slug for section in sections for slug in section["items"]], {}
    for slug in slugs:
        others = chance.sample([other for other in slugs if other != slug], 11)
        items[slug] = {
            "name": f"{' '.join(chance.sample(_WORDS, 2))} {slug}".capitalize(),
            "section": slug.split("-")[0],
            "price": chance.randrange(20, 400),
            "text": [" ".join(chance.choices(_WORDS, k=90)).capitalize() + "." for _ in range(4)],
            "related": others[:8],
            "also": others[8:],
        }
    return {"sections": sections, "items": items}


def _write_docs(folder, items):
    for slug, item in items.items():
        parts = [f"## Step {number}\n\n{text}" for number, text in enumerate(item["text"], 1)]
        related = [f"- [{items[to]['name']}](../{items[to]['section']}/{to}.md)" for to in item["related"]]
        path = folder / item["section"] / f"{slug}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join([f"# {item['name']}", *parts, "## See also", "\n".join(related)]))


def build(name):
    """The folder of the built site, which is kept until its sources or its content change."""
    folder, content = BUILDS / name, catalogue()
    files = sorted(path for path in (SOURCES / name).rglob("*") if path.is_file())
    version = hashlib.sha256(b"".join([json.dumps(content).encode(), *map(Path.read_bytes, files)])).hexdigest()
    if (folder / "built").exists() and (folder / "built").read_text() == version:
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(SOURCES / name, folder)
    (folder / "catalogue.json").write_text(json.dumps(content))
    if name == "docusaurus":
        _write_docs(folder / "docs", content["items"])
    for arguments in (["install", "--no-package-lock", "--no-audit", "--no-fund"], ["run", "build"]):
        # The benchmark's table goes to the standard output, so npm's words do not.
        subprocess.run(["npm", *arguments], cwd=folder, env=os.environ | _QUIET, stdout=2, check=True)
    if name in _STATIC:
        # nginx sends no Cache-Control, so caches go by a file's age. A new build must count as an older one does.
        week_ago = time.time() - 7 * 24 * 3600
        for path in (folder / _STATIC[name]).rglob("*"):
            os.utime(path, (week_ago, week_ago))
    (folder / "built").write_text(version)
    return folder


@contextmanager
def served(name, log, port=None):
    """The site's URL. Each request adds a line to the log: its method, its URL, its status and its purpose."""
    folder, port = build(name), port or free_port()
    with ExitStack() as servers:
        if name in _STATIC:
            rules = f"root {folder / _STATIC[name]}; location / {{ try_files $uri $uri/index.html =404; }}"
        else:
            inner = free_port()
            command = [folder / "node_modules/.bin/next", "start", "--hostname", "127.0.0.1", "--port", inner]
            servers.enter_context(
                serving(command, inner, cwd=folder, env=os.environ | _QUIET, stdout=subprocess.DEVNULL)
            )
            rules = f"""location / {{ proxy_pass http://127.0.0.1:{inner}; proxy_http_version 1.1;
                proxy_set_header Host $http_host; proxy_max_temp_file_size 0; }}"""
        log.with_suffix(".conf").write_text(_NGINX.format(log=log, port=port, rules=rules))
        servers.enter_context(serving(["nginx", "-c", log.with_suffix(".conf")], port))
        yield f"http://127.0.0.1:{port}/"
