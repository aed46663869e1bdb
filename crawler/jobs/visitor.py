"""Takes one URL through fetch, render and extract."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from crawler.extract.document import Document, Headers
from crawler.extract.extractor import Extractor, Findings, NeedsBrowser
from crawler.extract.workers import Page, Workers
from crawler.fetch.client import Client
from crawler.fetch.redirects import fetch_page
from crawler.fetch.response import Response
from crawler.fetch.robots import Robots
from crawler.settings import Settings
from crawler.store.fields import FetchStatus
from crawler.urls import Address, UrlRules

if TYPE_CHECKING:
    from crawler.render.renderer import Renderer


@dataclass(slots=True)
class Visit:
    response: Response
    robots_txt_denied: bool | None
    redirect: Address | None = None
    findings: Findings | None = None
    document: Document | None = None
    page: Page | None = None

    @property
    def is_rendered(self) -> bool:
        return self.document is not None and self.document.dom is not None


class Visitor:
    def __init__(
        self,
        settings: Settings,
        rules: UrlRules,
        client: Client,
        robots: Robots,
        tell: Callable[[str], None],
        on_resource: Callable[[Response], None],
    ) -> None:
        self._settings, self._rules, self._client, self._robots = settings, rules, client, robots
        self._tell, self._on_resource = tell, on_resource
        self._extractor = Extractor(settings, rules.hosts)
        self._workers = Workers(settings, rules.hosts)
        self._renderer: Renderer | None = None
        self.capacity = settings.concurrency + self._workers.capacity
        """How many visits at once keep every stage busy."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with self._workers:
            if self._renderer:
                await self._renderer.close()

    async def visit(
        self, identity: str, request: str, response: Response | None = None, cookies: Sequence[str] = ()
    ) -> Visit:
        """`response` is the page's answer, if it has been fetched already."""
        response = (
            response
            or await self._robots.refusal(request)
            or await fetch_page(self._client.fetch, self._rules, request, cookies)
        )
        document = _document(identity, response)
        page = await self._workers.extract(document, may_render=True) if response.is_page else None
        if isinstance(page, NeedsBrowser):
            rendering = await self._started_renderer().render(response, page.encoding)
            if rendering:
                response = rendering.response
                document = replace(_document(identity, response), dom=rendering.dom)
            if (
                response.is_page
                and (outcome := rendering.outcome if rendering else FetchStatus.RENDER_FAILED) != FetchStatus.OK
            ):
                response.outcome = outcome
            page = await self._workers.read(document) if response.is_page else None
        denied = await self._robots.denies(request)
        if page:
            return Visit(response, denied, page.findings.redirect, page.findings, document, page)
        findings = self._extractor.read_headers(document) if response.succeeded else None
        return Visit(response, denied, response.redirect(self._rules), findings)

    def _started_renderer(self) -> "Renderer":
        if self._renderer is None:
            # A crawl that renders nothing neither loads Playwright nor needs a browser.
            from crawler.render.gateway import Gateway
            from crawler.render.renderer import Renderer

            gateway = Gateway(self._client, self._robots, self._rules, self._tell, self._on_resource)
            self._renderer = Renderer(self._settings, self._rules, gateway, self._tell)
        return self._renderer


def _document(identity: str, response: Response) -> Document:
    headers = Headers(
        response.header("Content-Type"),
        tuple(response.all_headers("X-Robots-Tag")),
        tuple(response.all_headers("Link")),
        response.header("Refresh"),
    )
    return Document(identity, response.url, response.body or b"", headers)
