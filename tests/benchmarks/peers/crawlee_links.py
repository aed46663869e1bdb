"""Crawlee's PlaywrightCrawler, writing a row for each link and for each page. Arguments: URL FILE BROWSER WAIT TABS.

It can't know when a page is done, so it waits WAIT seconds after `load`, in enough tabs to keep the cores busy.
"""

import asyncio
import csv
import sys
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.crawlers import PlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient

START, OUT, BROWSER = sys.argv[1:4]
WAIT, TABS = float(sys.argv[4]), int(sys.argv[5])


async def crawl(rows):
    flags = ["--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    crawler = PlaywrightCrawler(
        browser_launch_options={"executable_path": BROWSER, "args": flags},
        concurrency_settings=ConcurrencySettings(min_concurrency=TABS, desired_concurrency=TABS, max_concurrency=TABS),
        fingerprint_generator=None,
        storage_client=MemoryStorageClient(),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def read(context):
        await asyncio.sleep(WAIT)
        links = await context.page.eval_on_selector_all("a[href]", "all => all.map(a => [a.href, a.textContent])")
        rows.writerows([[context.request.url], *([context.request.url, *link] for link in links)])
        await context.add_requests([url for url, _ in links if url.startswith(START)])

    await crawler.run([START])


with Path(OUT).open("w", newline="", encoding="utf-8") as file:
    asyncio.run(crawl(csv.writer(file)))
