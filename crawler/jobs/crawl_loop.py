"""The crawl itself: take pages from the frontier, visit them, and record what they hold."""

import asyncio
from collections.abc import Mapping
from typing import Any

from crawler.discover.discovery import Discovery
from crawler.discover.frontier import UNLINKED, Entry
from crawler.errors import CrawlError
from crawler.fetch.client import Client, is_passing
from crawler.fetch.response import Response
from crawler.fetch.robots import Robots
from crawler.fetch.sitemaps import SitemapReader
from crawler.jobs.progress import Reporter
from crawler.jobs.running import answer_row, check_row, task_group
from crawler.jobs.stored_html import html_row
from crawler.jobs.visitor import Visit, Visitor
from crawler.settings import Settings
from crawler.store.fields import FetchStatus, Source
from crawler.store.folder import Ending, Manifest
from crawler.store.journal import Journal
from crawler.store.recorder import Recorder
from crawler.urls import Address, UrlRules, root_of

_NOT_REQUESTED = (FetchStatus.ROBOTS_DENIED, FetchStatus.ROBOTS_UNREACHABLE, FetchStatus.PRIVATE_ADDRESS)
_FAILURES_BEFORE_PROBE = 25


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
        self._in_flight = self._requested = self._failures_in_a_row = 0
        self._loaded: dict[int, int | None] = {}
        self._restore(journal)

    def seed(self, addresses: list[Address]) -> None:
        for address in addresses:
            self._discovery.add(self._id_of(address), Source.LIST if self._manifest.is_list else Source.START, 0)

    async def run(self, answers: Mapping[str, Response]) -> Ending:
        """`answers` holds the pages that were fetched while looking for the start."""
        self._progress.stage = "Crawling"
        visitor = Visitor(self._settings, self._rules, self._client, self._robots, self._tell, self._record_resource)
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
        visits = journal.read("visits", ["id", "fetch_status", "status_code", "parsed_html"])
        columns: list[list[Any]] = [column.to_pylist() for column in visits.columns]
        settled = {
            url_id: outcome
            for url_id, outcome, code, parsed in zip(*columns, strict=True)
            if parsed or not is_passing(FetchStatus(outcome), code)
        }
        self._discovery.restore(journal, list(settled))
        self._requested = sum(outcome not in _NOT_REQUESTED for outcome in settled.values())
        self._progress.done = len(settled)

    async def _visit(self, visitor: Visitor, entry: Entry, answers: Mapping[str, Response]) -> None:
        identity = self.recorder.identity(entry.url_id)
        visit = await visitor.visit(identity, self.recorder.request(entry.url_id), answers.get(identity))
        self._record(entry, visit)
        self._count(visit)
        if self._failures_in_a_row >= _FAILURES_BEFORE_PROBE:
            await self._stop_if_site_is_gone()
        self._frontier.done(entry)
        self._in_flight -= 1
        self._changed.set()

    def _record(self, entry: Entry, visit: Visit) -> None:
        """No await in here: all of a page's rows go into one commit."""
        response, findings, url_id = visit.response, visit.findings, entry.url_id
        row: dict[str, Any] = answer_row(self.recorder, url_id, response, visit.redirect) | {
            "robots_txt_denied": visit.robots_txt_denied,
            "load_time": response.load_time,
            "weight": response.weight,
            "fetch_date": None if response.outcome in _NOT_REQUESTED else response.requested_at,
            "parsed_html": visit.page is not None,
            "rendered": visit.document is not None and visit.document.dom is not None,
        }
        if visit.redirect and _is_page(visit.redirect):
            self._discovery.add(row["redirect_id"], Source.REDIRECT, entry.level, entry.hops + 1)
        if findings:
            row |= findings.fields
            ids = self.recorder.ids_of(findings.urls, findings.requests)
            page_follows = row["meta_robots_follow"]
            for index, follow in findings.followed.items():
                self._discovery.add(ids[index], Source.LINK, entry.level + 1, 0, follow and page_follows)
            if canonical := findings.canonical:
                row["rel_canonical"] = canonical.identity
                if _is_page(canonical) and (canonical_id := self._id_of(canonical)) != url_id:
                    self._discovery.add(canonical_id, Source.CANONICAL, UNLINKED + entry.level % UNLINKED + 1)
            if visit.page and visit.document:
                self.recorder.add_page_rows("links", url_id, visit.page.links, ids)
                self.recorder.add_page_rows("resources", url_id, visit.page.resources, ids)
                if self._settings.keep_html:
                    self.recorder.add("html", html_row(url_id, visit.document))
        self.recorder.add("visits", row)

    def _record_resource(self, response: Response) -> None:
        """What the browser learned of a URL is as good as a header check."""
        if address := self._rules.try_resolve(response.url, response.url):
            url_id = self._id_of(address)
            # A failure is replaced by a later answer, but an answer by nothing.
            if url_id not in self._loaded or (response.succeeded and self._loaded[url_id] != response.status_code):
                self._loaded[url_id] = response.status_code
                self.recorder.add("checks", check_row(self.recorder, self._rules, url_id, response))

    def _count(self, visit: Visit) -> None:
        response = visit.response
        requested = response.outcome not in _NOT_REQUESTED
        self._requested += requested
        self._progress.done += 1
        self._progress.links += len(visit.page.links) if visit.page else 0
        self._progress.rendered += bool(visit.document and visit.document.dom)
        self._progress.failed += requested and response.failed
        if requested:
            self._failures_in_a_row = self._failures_in_a_row + 1 if _is_down(response) else 0

    async def _stop_if_site_is_gone(self) -> None:
        """Otherwise a lost connection or a ban would turn the rest of the site into errors."""
        self._failures_in_a_row = 0
        if self._manifest.is_list:
            return
        start = self.recorder.request(self.recorder.id_of(self._manifest.start_url))
        if _is_down(answer := await self._client.fetch(start, read="nothing")):
            reason = f"{answer.status_code} {answer.status}" if answer.status_code else answer.status
            raise CrawlError(f"The site has stopped serving pages, its start page too ({reason}).")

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
                self._discovery.add(self._id_of(address), Source.SITEMAP, UNLINKED, sitemap=sitemap)
            self._changed.set()
            await self.recorder.room()

    def _id_of(self, address: Address) -> int:
        return self.recorder.id_of(address.identity, address.request)


def _is_page(address: Address) -> bool:
    return address.internal and not address.static


def _is_down(response: Response) -> bool:
    return response.status_code is None or is_passing(FetchStatus.OK, response.status_code)
