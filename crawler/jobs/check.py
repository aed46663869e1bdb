"""Header checks of everything that a crawl knows but does not fetch: external links, files and resources."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from crawler.fetch.client import Client, is_passing
from crawler.fetch.redirects import fetch_page
from crawler.fetch.response import Response
from crawler.fetch.robots import Robots
from crawler.jobs.progress import Reporter
from crawler.jobs.reopening import reopened_settings, trust_hosts
from crawler.jobs.running import analysed, check_row, recording, run, task_group
from crawler.reader import StoredCrawl
from crawler.settings import Settings
from crawler.store.fields import MAX_REDIRECTS, FetchStatus
from crawler.store.folder import CrawlFolder, Manifest
from crawler.store.journal import Journal
from crawler.store.recorder import Recorder
from crawler.urls import UrlRules, host_of

# Other people's hosts never asked for a visit, so they get a slower pace than the user's own.
_OTHER_HOST_RATE = 2
_OTHER_HOST_LANES = 2
_HOSTS_AT_ONCE = 48


def check(path: Path, options: Mapping[str, Any], reporter: Reporter | None = None) -> StoredCrawl:
    """Check what has no answer yet. Run again, it goes on where it stopped, and retries passing failures."""
    reporter = reporter or Reporter()
    folder = CrawlFolder(path)
    folder.read_manifest()
    with folder.exclusive():
        manifest = folder.read_manifest()
        run(check_urls(folder, manifest, reopened_settings(manifest, options), reporter))
        return analysed(folder, reporter)


async def check_urls(
    folder: CrawlFolder,
    manifest: Manifest,
    settings: Settings,
    reporter: Reporter,
    only_redirects: bool = False,
) -> None:
    """With `only_redirects`, check just the URLs that pages redirect to."""
    journal = Journal(folder, manifest)
    journal.require_commits()
    async with Client(settings, _OTHER_HOST_RATE) as client:
        await trust_hosts(client, manifest)
        checker = _Checker(manifest, settings, journal, client, reporter)
        table, column = ("visits", "redirect_id") if only_redirects else ("urls", "id")
        url_ids: list[Any] = journal.read(table, [column])[column].drop_null().unique().to_pylist()
        await recording(checker.recorder, checker.run(url_ids))


class _Checker:
    def __init__(
        self, manifest: Manifest, settings: Settings, journal: Journal, client: Client, reporter: Reporter
    ) -> None:
        self._settings, self._client, self._progress = settings, client, reporter.progress
        self._rules = UrlRules(manifest.hosts, settings.tracking_parameters)
        self._robots = Robots(client, settings, lambda _: None)
        self._exclude = [re.compile(pattern) for pattern in settings.exclude]
        self.recorder = Recorder(journal)
        checks = journal.read("checks", ["id", "fetch_status", "status_code"]).to_pylist()
        self._taken = {
            row["id"] for row in checks if not is_passing(FetchStatus(row["fetch_status"]), row["status_code"])
        }
        self._taken.update(journal.read("found", ["id"])["id"].unique().to_pylist())

    async def run(self, url_ids: list[int]) -> None:
        by_host: defaultdict[str, deque[int]] = defaultdict(deque)
        for url_id in url_ids:
            if url_id not in self._taken:
                by_host[host_of(self.recorder.identity(url_id))].append(url_id)
        self._progress.restart("Checking", waiting=sum(map(len, by_host.values())))
        # The longest queues start first, and a slow host holds up only its own lanes.
        lanes = deque(
            queue
            for host, queue in sorted(by_host.items(), key=lambda item: -len(item[1]))
            for _ in range(self._settings.concurrency if host in self._rules.hosts else _OTHER_HOST_LANES)
        )

        async def work() -> None:
            while lanes:
                queue = lanes.popleft()
                while queue:
                    await self._check_chain(queue.popleft())
                    self._progress.done += 1
                    self._progress.waiting -= 1

        async with task_group() as tasks:
            for _ in range(_HOSTS_AT_ONCE + self._settings.concurrency):
                tasks.create_task(work())

    async def _check_chain(self, url_id: int) -> None:
        for _ in range(1 + MAX_REDIRECTS):
            if url_id in self._taken:
                return
            self._taken.add(url_id)
            response = await self._ask(self.recorder.identity(url_id), self.recorder.request(url_id))
            row = check_row(self.recorder, self._rules, url_id, response)
            self.recorder.add("checks", row)
            self._progress.failed += response.failed
            if row["redirect_id"] is None:
                return
            url_id = row["redirect_id"]

    async def _ask(self, identity: str, url: str) -> Response:
        own_host = host_of(url) in self._rules.hosts
        if own_host and any(pattern.search(identity) for pattern in self._exclude):
            return Response(url, FetchStatus.EXCLUDED, "Not requested: excluded")
        if refusal := await self._robots.refusal(url, own_host):
            return refusal
        fetch = partial(self._client.fetch, read="nothing")
        head = await fetch_page(partial(fetch, method="HEAD", retries=0), self._rules, url)
        # Many servers answer HEAD wrongly, so only GET can call a URL broken.
        return await fetch_page(fetch, self._rules, url) if head.failed else head
