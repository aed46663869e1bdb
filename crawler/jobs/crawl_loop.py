"""The crawl itself: take pages from the frontier, visit them, and record what they hold."""

import asyncio
from collections.abc import Mapping

from crawler.discover.discovery import Discovery
from crawler.discover.frontier import UNLINKED, Entry
from crawler.fetch.client import Client
from crawler.fetch.outages import OutageWatch, deserves_another_try
from crawler.fetch.redirects import CookieBounces
from crawler.fetch.response import Response
from crawler.fetch.robots import Robots
from crawler.fetch.sitemaps import SitemapReader
from crawler.jobs.progress import Reporter
from crawler.jobs.running import task_group
from crawler.jobs.visit_rows import VisitRows
from crawler.jobs.visitor import Visit, Visitor
from crawler.settings import Settings
from crawler.store.fields import NOT_REQUESTED, Source
from crawler.store.folder import Ending, Manifest
from crawler.store.journal import Journal
from crawler.store.recorder import Recorder
from crawler.urls import Address, UrlRules, root_of


class CrawlLoop:
    def __init__(
        self,
        manifest: Manifest,
        settings: Settings,
        journal: Journal,
        client: Client,
        robots: Robots,
        reporter: Reporter,
    ) -> None:
        self._manifest, self._settings, self._client, self._robots = manifest, settings, client, robots
        self._tell, self._progress = reporter.tell, reporter.progress
        self._rules = UrlRules(manifest.hosts, settings.tracking_parameters)
        self.recorder = Recorder(journal)
        self._discovery = Discovery(settings, self.recorder, manifest.is_list)
        self._frontier = self._discovery.frontier
        self._changed = asyncio.Event()
        self._in_flight = self._requested = 0
        self._rows = VisitRows(self.recorder, self._discovery, self._rules, settings.keep_html)
        self._bounces = CookieBounces(self._rules)
        self._outages = None if manifest.is_list else OutageWatch(client, manifest.start_url)
        self._restore(journal)

    def seed(self, addresses: list[Address]) -> None:
        for address in addresses:
            self._discovery.add(
                self.recorder.id_of_address(address), Source.LIST if self._manifest.is_list else Source.START, 0
            )

    def expect(self, addresses: list[Address], expected: list[Address | None]) -> None:
        """Record where a redirect map says that each of the addresses should end."""
        id_of = self.recorder.id_of_address
        for number, (old, new) in enumerate(zip(addresses, expected, strict=True)):
            self.recorder.add("redirect_map", {"number": number, "id": id_of(old), "expected_id": new and id_of(new)})

    async def run(self, answers: Mapping[str, Response]) -> Ending:
        """`answers` holds the pages that were fetched while looking for the start."""
        self._progress.stage = "Crawling"
        visitor = Visitor(self._settings, self._rules, self._client, self._robots, self._tell, self._rows.add_resource)
        async with visitor, task_group() as tasks:
            sitemaps = tasks.create_task(self._read_sitemaps())
            sitemaps.add_done_callback(lambda _: self._changed.set())
            while True:
                await self.recorder.room()
                self._changed.clear()
                while self._in_flight < visitor.capacity and self._under_limit() and (entry := self._frontier.pop()):
                    self._in_flight += 1
                    tasks.create_task(self._visit(visitor, entry, answers))
                self._progress.waiting = self._waiting()
                if not self._in_flight and sitemaps.done():
                    break
                await self._changed.wait()
        if self._outages:
            await self._outages.see_the_end()
        if not self._frontier.waiting:
            return "complete"
        return "max_depth" if self._under_limit() else "max_pages"

    def _under_limit(self) -> bool:
        return self._settings.max_pages is None or self._requested + self._in_flight < self._settings.max_pages

    def _waiting(self) -> int:
        waiting, limit = self._frontier.waiting + self._in_flight, self._settings.max_pages
        return waiting if limit is None else min(waiting, max(limit - self._requested, 0))

    def _restore(self, journal: Journal) -> None:
        """Pick up where the journal ends. Pages that failed for a passing reason get another try."""
        visits = journal.latest("visits", ["fetch_status", "status_code"])
        settled = {
            url_id: outcome for url_id, (outcome, code) in visits.items() if not deserves_another_try(outcome, code)
        }
        self._discovery.restore(journal, list(settled))
        self._requested = sum(outcome not in NOT_REQUESTED for outcome in settled.values())
        self._progress.done = len(settled)

    async def _visit(self, visitor: Visitor, entry: Entry, answers: Mapping[str, Response]) -> None:
        identity = self.recorder.identity(entry.url_id)
        visit = await visitor.visit(identity, self.recorder.request(entry.url_id), answers.get(identity))
        self._rows.add(entry, visit)
        self._count(visit)
        if (cookies := self._bounces.see(identity, visit.response)) and (gated := visit.redirect):
            again = await visitor.visit(gated.identity, gated.request, cookies=cookies)
            self._rows.add(Entry(self.recorder.id_of_address(gated), entry.level, entry.hops), again)
        if self._outages and visit.response.outcome not in NOT_REQUESTED:
            await self._outages.see(visit.response)
        self._frontier.done(entry)
        self._in_flight -= 1
        self._changed.set()

    def _count(self, visit: Visit) -> None:
        requested = visit.response.outcome not in NOT_REQUESTED
        self._requested += requested
        self._progress.done += 1
        self._progress.links += len(visit.page.links) if visit.page else 0
        self._progress.rendered += visit.is_rendered
        self._progress.failed += requested and visit.response.failed

    async def _read_sitemaps(self) -> None:
        root = root_of(self._manifest.start_url)
        named = [root + url[1:] if url.startswith("/") else url for url in self._settings.sitemaps]
        guessed = []
        if self._settings.find_sitemaps and not self._manifest.is_list:
            listed = (await self._robots.file(root)).rules.sitemaps
            named += [address.request for url in listed if (address := self._rules.try_resolve(url, root))]
            guessed = [root + "sitemap.xml"]
        reader = SitemapReader(self._client, self._robots, self._rules, self._tell)
        async for sitemap, pages in reader.read(named, guessed):
            for address in pages:
                self._discovery.add(self.recorder.id_of_address(address), Source.SITEMAP, UNLINKED, sitemap=sitemap)
            self._changed.set()
            await self.recorder.room()
