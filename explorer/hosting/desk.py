"""One visitor's way into the explorer. Every screen and route goes through it, so it is where rights are enforced."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from crawler.errors import CrawlError
from explorer.analysis.segment_file import SegmentFile
from explorer.analysis.segments import Segments
from explorer.catalogue import COMPARISONS
from explorer.hosting.access import Access, Grant, crawl_id
from explorer.hosting.jobs import Jobs
from explorer.hosting.place import Place
from explorer.hosting.short_links import LONGEST_LINK, ShortLinks
from explorer.hosting.workshop import Workshop
from explorer.library import Against, Library, previous_crawl
from explorer.query.core import Session
from explorer.query.urls import find_url
from explorer.views.offered import find_view, offered_views, views_of_site
from explorer.views.store import StoredView

T = TypeVar("T")


class RefusedError(CrawlError):
    """The visitor's token does not allow this."""


@dataclass(frozen=True)
class Explorer:
    """What all visitors share."""

    library: Library
    access: Access
    short_links: ShortLinks
    public_address: str
    """Where other machines reach the server."""
    jobs: Jobs = field(default_factory=Jobs)
    uploads: TemporaryDirectory[str] = field(default_factory=lambda: TemporaryDirectory(prefix="linkatlas-"))


class Desk:
    def __init__(self, explorer: Explorer, grant: Grant) -> None:
        self._explorer, self._grant = explorer, grant
        self.is_owner = grant.is_owner
        self.public_address = explorer.public_address

    def workshop(self) -> Workshop:
        """The only way to change anything."""
        if not self.is_owner:
            raise RefusedError("This link is read-only.")
        return Workshop(self._explorer.library, self._explorer.jobs, Path(self._explorer.uploads.name))

    def crawls(self) -> dict[str, Path]:
        crawls = self._explorer.library.crawls()
        return {name: path for name, path in crawls.items() if self.is_owner or crawl_id(path) in self._grant.readable}

    def path_of(self, crawl: str) -> Path:
        if path := self.crawls().get(crawl):
            return path
        if not self.is_owner:
            raise RefusedError("Your link does not open this crawl. Choose one from the list.")
        raise CrawlError(f"There is no crawl named '{crawl[:200]}' here. Choose one from the list.")

    def use(self, place: Place, use: Callable[[Session], T]) -> T:
        path, against = self.path_of(place.crawl), None
        if place.dataset in COMPARISONS:
            if not place.before:
                raise CrawlError("This site has no earlier crawl here. Choose one to compare with.")
            against = Against(self.path_of(place.before), place.hosts.split(","))
        return self._explorer.library.use(path, use, place.what_if, against)

    def segments(self, crawl: str) -> Segments:
        return SegmentFile(self._explorer.library.workspace, self.path_of(crawl)).read()

    def home_of(self, place: Place, url: str) -> tuple[str, str]:
        """The crawl that knows a URL, and its spelling there. A removed page is only in the earlier crawl."""
        if place.before and not self.use(Place(place.crawl), partial(find_url, url=url)):
            compared = replace(place, dataset=COMPARISONS[0])
            for earlier in self.use(
                compared, lambda session: session.lens.baseline.earlier_urls(url) if session.lens.baseline else []
            ):
                if self.use(Place(place.before), partial(find_url, url=earlier)):
                    return place.before, earlier
        return place.crawl, url

    def views(self, crawl: str, on_damage: Callable[[str], object] = lambda _: None) -> list[StoredView]:
        workspace, path = self._explorer.library.workspace, self.path_of(crawl)
        if self.is_owner:
            return offered_views(workspace, path, on_damage)
        return views_of_site(offered_views(workspace, path), path)

    def read_only_token(self, place: Place) -> str | None:
        """None on a server that only this machine reaches."""
        ids = [crawl_id(self.path_of(crawl)) for crawl in (place.crawl, place.before) if crawl]
        access = self._explorer.access
        return access.read_only_token(filter(None, ids)) if access.token else None

    def crawl_in(self, parameters: Mapping[str, str]) -> str:
        return parameters.get("crawl") or next(iter(self.crawls()), "")

    def place(self, parameters: Mapping[str, str]) -> Place:
        if "short" in parameters:
            parameters = {**parameters, **self._explorer.short_links.parameters(parameters["short"])}
        place = Place.from_parameters(parameters, self.crawl_in(parameters))
        if place.view and "q" not in parameters:
            stored = find_view(self.views(place.crawl), place.view)
            place = replace(Place.of_view(place.crawl, stored), page=place.page, before=place.before, hosts=place.hosts)
        return self.completed(place)

    def completed(self, place: Place) -> Place:
        """A comparison is with the site's previous crawl, unless the place names another."""
        if place.dataset not in COMPARISONS or place.before:
            return place
        names = {path: name for name, path in self.crawls().items()}
        previous = previous_crawl(self.path_of(place.crawl), names)
        return replace(place, before=names[previous]) if previous else place

    def address(self, place: Place) -> dict[str, str]:
        """The parameters that `place` reads back, with a short name in place of long texts."""
        parameters = place.parameters()
        # Room for the server's address and a token.
        if len(place.link()) > LONGEST_LINK - 300:
            texts: dict[str, str] = {
                name: parameters.pop(name) for name in ("q", "remove", "add") if name in parameters
            }
            parameters |= {"short": self._explorer.short_links.add(texts, for_good=self.is_owner)} if texts else {}
        return parameters
