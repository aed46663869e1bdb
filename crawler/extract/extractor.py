"""The one extractor. Served HTML, rendered DOMs and re-zoning all go through it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from crawler.extract.content import read_content, read_custom_fields
from crawler.extract.directives import header_canonical, refresh_target, robots_fields
from crawler.extract.document import SHADOW_ROOT, Document, drop_code, graft, parse, parse_dom
from crawler.extract.elements import Elements
from crawler.extract.links import LinkRow, PageLinks, links_differ, mark_script_made, read_links
from crawler.extract.resolver import PageResolver
from crawler.extract.resources import ResourceRow, read_resources, resource_rows
from crawler.extract.scripts import needs_browser
from crawler.extract.tags import TagReader
from crawler.extract.zones.placement import Placer, zone_rules
from crawler.extract.zones.regions import RegionRow, read_regions
from crawler.model.fields import FetchStatus
from crawler.model.settings import Settings
from crawler.model.urls import Address


class NeedsBrowser(NamedTuple):
    """The page must be rendered before it can be read."""

    encoding: str


@dataclass(slots=True)
class Findings:
    """What was read from a page, apart from its link and resource rows."""

    fields: dict[str, Any]
    urls: list[str]
    """The page's distinct URL identities. Rows refer to them by index."""
    requests: dict[str, str]
    followed: dict[int, bool]
    canonical: Address | None = None
    redirect: Address | None = None


class Extraction(NamedTuple):
    findings: Findings
    links: PageLinks
    resources: list[ResourceRow]
    regions: list[RegionRow]


class Extractor:
    def __init__(self, settings: Settings, hosts: frozenset[str]) -> None:
        self._settings = settings
        self._rules = settings.url_rules(hosts)
        self._scripting = settings.render != "never"
        self._zone_rules = zone_rules(settings.zones)
        self._tags = TagReader()

    def extract(self, document: Document, may_render: bool) -> Extraction | NeedsBrowser:
        """Read a page. With `may_render`, for one not yet rendered, ask for the browser if the settings call for it."""
        encoding, html = document.decode()
        if may_render and self._settings.render == "always":
            return NeedsBrowser(encoding)
        served, dom = parse(html, self._scripting), document.dom
        tree, is_whole = parse_dom(dom) if dom else served
        elements = Elements(tree)
        if may_render and self._scripting and needs_browser(elements, html, document.headers.content_type):
            return NeedsBrowser(encoding)

        urls = PageResolver(elements, dom.url if dom else document.url, encoding, self._rules)
        # Selectors and resources see the whole tree. Text is read once the code is gone.
        placer = Placer(elements, self._zone_rules)
        custom = read_custom_fields(tree, self._settings.fields)
        uses = read_resources(elements, urls, placer)
        elements = drop_code(elements, self._scripting)
        tags = self._tags.read(elements, placer)
        content = read_content(elements)
        regions = read_regions(elements, placer, tags, self._settings.zones, content.fields["title"])
        links = read_links(tags, regions.link_zonings, document.identity, urls)
        resources = resource_rows(uses, elements, regions)
        if content.has_canonical_in_body and not self._scripting:
            # With scripts off, a tracking pixel in <noscript> ends the head early. To a search engine it does not.
            content.canonical = read_content(Elements(parse(html, scripting=True).tree)).canonical
        # A page that was let off the browser has no script. One that had none to go to was not measured.
        are_links_changed = False if may_render and self._scripting else None
        if dom:
            served_links = self._served_links(served.tree, document, encoding, urls)
            are_links_changed = bool(dom.navigated_to and not content.refresh) or links_differ(links.rows, served_links)
            mark_script_made(links.rows, served_links)
            loaded = ((urls.try_resolve(url), kind) for url, kind in dom.loaded)
            resources += [
                (urls.index(address), kind, None, None, None, None, None) for address, kind in loaded if address
            ]

        fields = content.fields | custom | robots_fields(document.headers, content.robots)
        fields |= {"a_tags": links.a_tags, "malformed_hrefs": links.malformed_hrefs}
        fields["scripts_changed_links"] = are_links_changed
        fields |= {"word_count": regions.words, "main_word_count": regions.main_words}
        if not is_whole:
            fields["fetch_status"] = FetchStatus.TOO_LARGE
        findings = Findings(fields, list(urls.indexes), urls.requests, links.followed)
        findings.canonical = urls.try_resolve(content.canonical) or self._header_canonical(document)
        hops = (
            dom and dom.navigated_to,
            refresh_target(document.headers.refresh),
            refresh_target(content.refresh),
        )
        # A page that leads on to a static file starts a download, and stays where it is.
        targets = filter(None, (urls.try_resolve(hop) for hop in hops if hop))
        findings.redirect = next((to for to in targets if to.identity != document.identity and not to.static), None)
        return Extraction(findings, links, resources, regions.rows)

    def read_headers(self, document: Document) -> Findings:
        """What the headers alone say of a file that is not parsed, such as a PDF."""
        return Findings(robots_fields(document.headers), [], {}, {}, self._header_canonical(document))

    def _header_canonical(self, document: Document) -> Address | None:
        href = header_canonical(document.headers)
        return self._rules.try_resolve(href, document.url) if href else None

    def _served_links(
        self, served: LexborHTMLParser, document: Document, encoding: str, rendered_urls: PageResolver
    ) -> list[LinkRow]:
        """The links of the served HTML, with their targets numbered as in the rendered page."""
        graft(served, SHADOW_ROOT)
        elements = Elements(served)
        urls = PageResolver(elements, document.url, encoding, self._rules)
        placer = Placer(elements, self._zone_rules)
        tags = self._tags.read(drop_code(elements, self._scripting), placer)
        rows = read_links(tags, tags.zonings, document.identity, urls).rows
        indexes = [rendered_urls.indexes.get(identity, -1) for identity in urls.indexes]
        return [(indexes[row[0]], *row[1:]) for row in rows]
