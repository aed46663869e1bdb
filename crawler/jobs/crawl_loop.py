"""The crawl itself: take pages from the frontier, visit them, and record what they hold."""

import asyncio
from collections import Counter

from crawler.completeness import Gap, gap_of
from crawler.discover.discovery import Discovery
from crawler.discover.frontier import UNLINKED, Entry
from crawler.extract.workers import Page
from crawler.fetch.client import Client
from crawler.fetch.outages import OutageWatch, deserves_another_try
from crawler.fetch.redirects import CookieBounces
from crawler.fetch.response import Response
from crawler.fetch.robots import Robots
from crawler.fetch.sign_out import is_sign_out_text
from crawler.fetch.sitemaps import SitemapReader
from crawler.fetch.walls import WallWatch, blocked
from crawler.jobs.progress import Reporter
from crawler.jobs.rendering_worth import RenderingWorth
from crawler.jobs.running import task_group
from crawler.jobs.second_tries import SecondTries
from crawler.jobs.visit_rows import VisitRows
from crawler.jobs.visitor import Visit, Visitor
from crawler.logs import log
from crawler.render.failures import Failures
from crawler.settings import Settings
from crawler.store.fields import NOT_REQUESTED, FetchStatus, Source
from crawler.store.folder import Ending, Manifest
from crawler.store.journal import Journal
from crawler.store.recorder import Recorder
from crawler.urls import Address, UrlRules, host_of, root_of

_MOST_SIGN_OUT_URLS = 10_000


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
        self._tell, self._wait, self._progress = reporter.tell, reporter.wait, reporter.progress
        self._rules = UrlRules(manifest.hosts, settings.tracking_parameters)
        self.recorder = Recorder(journal)
        self._discovery = Discovery(settings, self.recorder, manifest.is_list)
        self._frontier = self._discovery.frontier
        self._changed = asyncio.Event()
        self._in_flight = self._requested = 0
        self._rows = VisitRows(self.recorder, self._discovery, self._rules, settings.keep_html)
        self._bounces = CookieBounces(self._rules)
        self._outages = None if manifest.is_list else OutageWatch(client, manifest.start_url)
        self._walls = WallWatch(
            client, self._rules, settings.cookies, manifest.evidence.get("served", []), self._record_as_blocked
        )
        self._failures = Failures(manifest.hosts, manifest.evidence.get("worked", ()))
        client.sign_out_urls.update(manifest.evidence.get("sign_out", ()))
        self._second_tries = SecondTries(settings.retries, self._failures.worked)
        self._worth = RenderingWorth(client.gate(host_of(manifest.start_url)), settings.concurrency, reporter.tell)
        self._sitemaps = SitemapReader(client, robots, self._rules, reporter.tell)
        self._unread: dict[int, tuple[Gap, str]] = {}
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

    @property
    def evidence(self) -> dict[str, list[str]]:
        return {
            "served": self._walls.served,
            "worked": sorted(self._failures.worked),
            "sign_out": sorted(self._client.sign_out_urls),
        }

    @property
    def gaps(self) -> list[str]:
        """A resumed crawl asks again for every page that had one, so those of this run are all that there are."""
        counts, examples = Counter(gap for gap, _ in self._unread.values()), dict(reversed(self._unread.values()))
        return [*(gap.describe(count, examples[gap]) for gap, count in counts.items()), *self._sitemaps.gaps]

    async def run(self, answers: dict[str, Response]) -> Ending:
        """`answers` holds the pages that were fetched while looking for the start."""
        self._progress.stage = "Crawling"
        visitor = Visitor(
            self._settings, self._rules, self._client, self._robots, self._tell, self._rows.add_resource, self._failures
        )
        async with visitor, task_group() as tasks:
            sitemaps = tasks.create_task(self._read_sitemaps())
            sitemaps.add_done_callback(lambda _: self._changed.set())
            while True:
                await self.recorder.room()
                self._changed.clear()
                while self._in_flight < visitor.capacity and (entry := self._next_entry()):
                    self._in_flight += 1
                    tasks.create_task(self._visit(visitor, entry, answers))
                self._progress.waiting = self._waiting()
                if self._in_flight or not sitemaps.done():
                    await self._changed.wait()
                elif (delay := self._second_tries.delay()) is None:
                    break
                else:
                    self._wait("some pages could not be read whole, and get another try", delay)
                    await asyncio.sleep(delay)
        if self._outages:
            await self._outages.see_the_end()
            await self._walls.see_the_end()
        if not self._frontier.waiting:
            return "incomplete" if self.gaps else "complete"
        return "max_depth" if self._under_limit() else "max_pages"

    def _next_entry(self) -> Entry | None:
        """Second tries come last. Under a depth limit they can't, since their links may be the shortest way to a page."""
        is_level_over = self._settings.max_depth is not None and not self._in_flight
        must_try_again_first = is_level_over and self._second_tries.delay() is not None
        if not must_try_again_first and self._under_limit() and (entry := self._frontier.pop()):
            return entry
        if self._frontier.waiting and self._in_flight and self._under_limit():
            return None
        if entry := self._second_tries.take():
            log.info("%s gets another try.", self.recorder.identity(entry.url_id))
            self._frontier.start_again(entry)
            self._requested -= 1
            self._progress.done -= 1
        return entry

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

    async def _visit(self, visitor: Visitor, entry: Entry, answers: dict[str, Response]) -> None:
        identity = self.recorder.identity(entry.url_id)
        with self._walls.fetching():
            fetched = await visitor.fetch(self.recorder.request(entry.url_id), answers.pop(identity, None))
        if self._outages:
            await self._walls.see(entry.url_id, fetched.response)
        visit = await visitor.read(identity, fetched)
        self._record(entry, visit)
        self._count(visit)
        self._second_tries.note(entry, visit)
        if (cookies := self._bounces.see(identity, visit.response)) and (gated := visit.redirect):
            again = await visitor.read(gated.identity, await visitor.fetch(gated.request, cookies=cookies))
            self._record(Entry(self.recorder.id_of_address(gated), entry.level, entry.hops), again)
        if self._outages and visit.response.outcome not in NOT_REQUESTED:
            await self._outages.see(visit.response)
        self._frontier.done(entry)
        self._in_flight -= 1
        self._changed.set()

    def _record(self, entry: Entry, visit: Visit) -> None:
        response = visit.response
        if self._walls.has_blocked(entry.url_id) and response.outcome is not FetchStatus.BLOCKED:
            return
        if visit.page and self._client.has_credentials:
            self._note_sign_out_links(visit.page)
        self._rows.add(entry, visit)
        if gap := gap_of(response.outcome, response.status_code, server_exists=visit.robots_txt_denied is not None):
            lack = next((lack.description for lack in visit.lacks if lack.is_certain), None)
            answer = f": {response.summary}" if response.failed and response.outcome is not FetchStatus.BLOCKED else ""
            self._unread[entry.url_id] = (gap, lack or response.url[:200] + answer)
            log.info("%s %s.", response.url, gap.cause)
        else:
            self._unread.pop(entry.url_id, None)

    def _record_as_blocked(self, url_id: int) -> None:
        self._record(Entry(url_id, 0, 0), Visit(blocked(self.recorder.request(url_id)), robots_txt_denied=None))

    def _note_sign_out_links(self, page: Page) -> None:
        urls, requests = page.findings.urls, page.findings.requests
        for link in page.links.select(["url_index", "anchor", "category", "href"]).to_pylist():
            if link["category"] == "internal" and "#" not in link["href"] and is_sign_out_text(link["anchor"] or ""):
                identity = urls[link["url_index"]]
                # A link to the home page may say "Exit", with a script behind it.
                if identity != root_of(identity) and len(self._client.sign_out_urls) < _MOST_SIGN_OUT_URLS:
                    self._client.sign_out_urls.add(requests.get(identity, identity))

    def _count(self, visit: Visit) -> None:
        requested = visit.response.outcome not in NOT_REQUESTED
        self._requested += requested
        self._progress.done += 1
        self._progress.links += len(visit.page.links) if visit.page else 0
        self._progress.rendered += visit.is_rendered
        self._progress.failed += requested and visit.response.failed
        self._worth.see(visit)

    async def _read_sitemaps(self) -> None:
        root = root_of(self._manifest.start_url)
        named = [root + url[1:] if url.startswith("/") else url for url in self._settings.sitemaps]
        guessed = []
        if self._settings.find_sitemaps and not self._manifest.is_list:
            listed = (await self._robots.file(root)).rules.sitemaps
            named += [address.request for url in listed if (address := self._rules.try_resolve(url, root))]
            guessed = [root + "sitemap.xml"]
        async for sitemap, pages in self._sitemaps.read(named, guessed):
            for address in pages:
                self._discovery.add(self.recorder.id_of_address(address), Source.SITEMAP, UNLINKED, sitemap=sitemap)
            self._changed.set()
            await self.recorder.room()
