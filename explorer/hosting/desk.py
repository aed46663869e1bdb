"""One visitor's way into the explorer. Every screen and route goes through it, so it is where rights are enforced."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from crawler.errors import CrawlError
from explorer.hosting.access import Access, Grant
from explorer.hosting.jobs import Jobs
from explorer.hosting.library import Library
from explorer.hosting.place import Place
from explorer.hosting.short_links import LONGEST_LINK, ShortLinks
from explorer.hosting.workshop import Workshop
from explorer.query.core import Session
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
        return {name: path for name, path in crawls.items() if self.is_owner or name in self._grant.readable}

    def path_of(self, crawl: str) -> Path:
        if not (self.is_owner or crawl in self._grant.readable):
            raise RefusedError("Your link does not open this crawl. Choose one from the list.")
        if (path := self.crawls().get(crawl)) is None:
            raise CrawlError(f"There is no crawl named '{crawl[:200]}' here. Choose one from the list.")
        return path

    def use(self, crawl: str, use: Callable[[Session], T]) -> T:
        return self._explorer.library.use(self.path_of(crawl), use)

    def views(self, crawl: str, on_damage: Callable[[str], object] = lambda _: None) -> list[StoredView]:
        workspace, path = self._explorer.library.workspace, self.path_of(crawl)
        if self.is_owner:
            return offered_views(workspace, path, on_damage)
        return views_of_site(offered_views(workspace, path), path)

    def read_only_token(self, crawl: str) -> str | None:
        """None on a server that only this machine reaches."""
        self.path_of(crawl)
        access = self._explorer.access
        return access.read_only_token(crawl) if access.token else None

    def crawl_in(self, parameters: Mapping[str, str]) -> str:
        return parameters.get("crawl") or next(iter(self.crawls()), "")

    def place(self, parameters: Mapping[str, str]) -> Place:
        place = Place.from_parameters(parameters, self.crawl_in(parameters))
        if "short" in parameters:
            return replace(place, query=self._explorer.short_links.query(parameters["short"]))
        if place.view and "q" not in parameters:
            stored = find_view(self.views(place.crawl), place.view)
            return replace(Place.of_view(place.crawl, stored), page=place.page)
        return place

    def address(self, place: Place) -> dict[str, str]:
        """The parameters that `place` reads back, with a short name in place of a long query."""
        parameters = place.parameters()
        # Room for the server's address and a token.
        if len(place.link()) > LONGEST_LINK - 300 and "q" in parameters:
            parameters["short"] = self._explorer.short_links.add(parameters.pop("q"), for_good=self.is_owner)
        return parameters
