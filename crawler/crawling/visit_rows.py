"""Turns what a visit found into journal rows and newly discovered pages."""

from typing import Any

from crawler.crawling.recording import answer_row, check_row
from crawler.crawling.stored_html import html_row
from crawler.crawling.visitor import Visit
from crawler.discover.discovery import Discovery
from crawler.discover.frontier import UNLINKED, Entry
from crawler.fetch.response import Response
from crawler.model.fields import NOT_REQUESTED, Source
from crawler.model.urls import UrlRules
from crawler.store.recorder import Recorder


class VisitRows:
    def __init__(self, recorder: Recorder, discovery: Discovery, rules: UrlRules, keep_html: bool) -> None:
        self._recorder, self._discovery, self._rules, self._keep_html = recorder, discovery, rules, keep_html
        self._resource_codes: dict[int, int | None] = {}

    def add(self, entry: Entry, visit: Visit) -> None:
        """No await in here: all of a page's rows go into one commit."""
        recorder, response, findings, url_id = self._recorder, visit.response, visit.findings, entry.url_id
        row: dict[str, Any] = answer_row(recorder, url_id, response, visit.redirect) | {
            "robots_txt_denied": visit.robots_txt_denied,
            "load_time": response.load_time,
            "weight": response.weight,
            "fetch_date": None if response.outcome in NOT_REQUESTED else response.requested_at,
            "parsed_html": visit.page is not None,
            "rendered": visit.is_rendered,
        }
        if visit.redirect and visit.redirect.is_page:
            self._discovery.add(row["redirect_id"], Source.REDIRECT, entry.level, entry.hops + 1)
        if findings:
            row |= findings.fields
            ids = recorder.ids_of(findings.urls, findings.requests)
            self._discovery.add_links(ids, findings.followed, entry.level + 1, row["meta_robots_follow"])
            if canonical := findings.canonical:
                row["rel_canonical"] = canonical.identity
                if canonical.is_page and (canonical_id := recorder.id_of_address(canonical)) != url_id:
                    self._discovery.add(canonical_id, Source.CANONICAL, UNLINKED + entry.level % UNLINKED + 1)
            if visit.page and visit.document:
                recorder.add_page_rows("links", url_id, row["sequence"], visit.page.links, ids)
                recorder.add_page_rows("resources", url_id, row["sequence"], visit.page.resources, ids)
                recorder.add_page_rows("regions", url_id, row["sequence"], visit.page.regions)
                if self._keep_html:
                    recorder.add("html", html_row(row["sequence"], visit.document))
        recorder.add("visits", row)

    def add_resource(self, response: Response) -> None:
        """What the browser learned of a URL is as good as a header check."""
        if address := self._rules.try_resolve(response.url, response.url):
            url_id, codes = self._recorder.id_of_address(address), self._resource_codes
            # A failure is replaced by a later success, but a success by nothing.
            if url_id not in codes or (response.succeeded and codes[url_id] != response.status_code):
                codes[url_id] = response.status_code
                self._recorder.add("checks", check_row(self._recorder, self._rules, url_id, response))
