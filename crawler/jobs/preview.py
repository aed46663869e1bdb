"""Tries zone rules on a few live URLs, and stores nothing."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from crawler.errors import CrawlError
from crawler.extract.extractor import Extraction, Extractor
from crawler.extract.links import LINK_ROW
from crawler.fetch.client import Client
from crawler.fetch.robots import Robots
from crawler.fetch.start import find_start, parse_addresses, with_login
from crawler.jobs.progress import Reporter
from crawler.jobs.running import run
from crawler.jobs.visitor import Visitor
from crawler.settings import Settings, validate
from crawler.urls import Address, UrlRules


class ZonedLink(NamedTuple):
    origin: str
    position: str
    rule: str | None
    """The selector that chose the position. None for a link that no rule matches."""
    anchor: str | None
    target: str
    block: str


def preview_zones(urls: Sequence[str], options: Mapping[str, Any], reporter: Reporter | None = None) -> list[ZonedLink]:
    settings, reporter = validate(with_login(urls[0], options)), reporter or Reporter()
    if announcement := settings.zones.announcement():
        reporter.tell(announcement)
    return run(_preview(parse_addresses(urls, settings), settings, reporter))


async def _preview(addresses: list[Address], settings: Settings, reporter: Reporter) -> list[ZonedLink]:
    async with Client(settings) as client:
        robots = Robots(client, settings, reporter.tell)
        given = UrlRules(settings.hosts, settings.tracking_parameters)
        starts = []
        for address in addresses:
            await client.trust(address.identity)
            starts.append(await find_start(address, given, client, robots))
        rules = UrlRules([*settings.hosts, *(start.address.host for start in starts)], settings.tracking_parameters)
        extractor = Extractor(settings, rules.hosts)
        links = []
        async with Visitor(settings, rules, client, robots, reporter.tell, lambda _: None) as visitor:
            for start in starts:
                identity, response = list(start.answers.items())[-1]
                visit = await visitor.visit(identity, response.url, response)
                if visit.document is None:
                    answer = f"{response.status_code} with {response.media_type or 'no content'}"
                    raise CrawlError(f"{identity} has no links to show: it answered {answer}.")
                if visit.response.outcome.startswith("render"):
                    reporter.tell(f"{identity} did not finish rendering, so links may be missing.")
                extraction = extractor.extract(visit.document, may_render=False)
                assert isinstance(extraction, Extraction)
                links += _zoned(identity, extraction)
        return links


def _zoned(origin: str, extraction: Extraction) -> list[ZonedLink]:
    rows = (dict(zip(LINK_ROW, row, strict=True)) for row in extraction.links.rows)
    return [
        ZonedLink(
            origin,
            row["position"],
            rule,
            row["anchor"],
            extraction.findings.urls[row["url_index"]],
            row["block"],
        )
        for row, rule in zip(rows, extraction.links.rules, strict=True)
    ]
