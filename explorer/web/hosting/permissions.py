"""What one visitor may see and do. Every screen and route goes through it, so it is where rights are enforced."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from crawler.base.errors import CrawlError, NotFoundError
from explorer.datasets.changes.baseline import Baseline
from explorer.datasets.registry import DATASETS
from explorer.datasets.segments import Segments
from explorer.datasets.session import Session
from explorer.services.exploring.urls import find_url
from explorer.services.sessions import SessionCache, with_previous_crawl
from explorer.web.hosting.access import Access, Grant, crawl_id
from explorer.web.hosting.address import Address
from explorer.web.hosting.jobs import Jobs
from explorer.web.hosting.owner import OwnerActions
from explorer.web.hosting.short_links import LONGEST_LINK, ShortLinks
from explorer.web.hosting.uploads import Uploads
from explorer.workspace.segment_file import SegmentFile
from explorer.workspace.views.offered import find_view, offered_views, views_of_site
from explorer.workspace.views.store import StoredView

T = TypeVar("T")


class RefusedError(CrawlError):
    """The visitor's token does not allow this."""


@dataclass(frozen=True)
class Explorer:
    """This holds what all visitors share."""

    sessions: SessionCache
    given: Path | None
    """This is the crawl that it was started with, which may be outside the workspace."""
    access: Access
    short_links: ShortLinks
    public_address: str
    """Other machines reach the server here."""
    jobs: Jobs = field(default_factory=Jobs)
    uploads: Uploads = field(default_factory=Uploads)

    def crawls(self) -> dict[str, Path]:
        """An address names a crawl from this list, never a path, so a link can't open just any folder."""
        given = {self.given.name: self.given} if self.given and self.given.exists() else {}
        return given | self.sessions.workspace.crawls() | given


class Permissions:
    def __init__(self, explorer: Explorer, grant: Grant) -> None:
        self._explorer, self._grant = explorer, grant
        self.is_owner = grant.is_owner
        self.public_address = explorer.public_address

    def owner_actions(self) -> OwnerActions:
        """This is the only way to change anything."""
        if not self.is_owner:
            raise RefusedError("This link is read-only.")
        return OwnerActions(self._explorer.sessions, self._explorer.jobs, self._explorer.uploads)

    def crawls(self) -> dict[str, Path]:
        crawls = self._explorer.crawls()
        return {name: path for name, path in crawls.items() if self.is_owner or crawl_id(path) in self._grant.readable}

    def path_of(self, crawl: str) -> Path:
        if path := self.crawls().get(crawl):
            return path
        if not self.is_owner:
            raise RefusedError("Your link does not open this crawl. Choose one from the list.")
        raise NotFoundError(f"There is no crawl named '{crawl[:200]}' here. Choose one from the list.")

    def use(self, address: Address, use: Callable[[Session], T]) -> T:
        return self._explorer.sessions.use(self.path_of(address.crawl), use, address.dataset_parameters, self.path_of)

    def segments(self, crawl: str) -> Segments:
        return SegmentFile(self._explorer.sessions.workspace, self.path_of(crawl)).read()

    def home_of(self, address: Address, url: str) -> tuple[str, str]:
        """Give the crawl that knows a URL, and its spelling there. A removed page is only in the earlier crawl."""
        earlier, find = address.parameters.earlier_crawl, partial(find_url, url=url)
        if earlier and not self.use(Address(address.crawl), find):
            path, parameters = self.path_of(address.crawl), address.parameters.not_kept_by_views
            for spelling in self._explorer.sessions.use(path, Baseline.of, parameters, self.path_of).earlier_urls(url):
                if self.use(Address(earlier), partial(find_url, url=spelling)):
                    return earlier, spelling
        return address.crawl, url

    def views(self, crawl: str, on_damage: Callable[[str], object] = lambda _: None) -> list[StoredView]:
        workspace, path = self._explorer.sessions.workspace, self.path_of(crawl)
        if self.is_owner:
            return offered_views(workspace, path, on_damage)
        return views_of_site(offered_views(workspace, path), path)

    def read_only_token(self, address: Address) -> str | None:
        """Give None on a server that only this machine reaches."""
        ids = [crawl_id(self.path_of(crawl)) for crawl in (address.crawl, address.parameters.earlier_crawl) if crawl]
        access = self._explorer.access
        return access.read_only_token(filter(None, ids)) if access.token else None

    def crawl_in(self, texts: Mapping[str, str]) -> str:
        return texts.get("crawl") or next(iter(self.crawls()), "")

    def address_from(self, texts: Mapping[str, str]) -> Address:
        if "short" in texts:
            texts = {**texts, **self._explorer.short_links.texts(texts["short"])}
        address = Address.from_texts(texts, self.crawl_in(texts))
        if address.view and "q" not in texts:
            stored = find_view(self.views(address.crawl), address.view)
            address = replace(address.beside(Address.of_view(address.crawl, stored)), page=address.page)
        return self.completed(address)

    def completed(self, address: Address) -> Address:
        """A comparison is with the site's previous crawl, unless the address names another."""
        if not ((dataset := DATASETS.get(address.dataset)) and dataset.parameters):
            return address
        parameters = with_previous_crawl(address.parameters, dataset, self.path_of(address.crawl), self.crawls)
        return replace(address, parameters=parameters)

    def texts_of(self, address: Address) -> dict[str, str]:
        """Give what `address_from` reads back, with a short name in place of long texts."""
        texts = address.texts()
        # Room for the server's address and a token.
        if len(address.link()) > LONGEST_LINK - 300:
            long = {name: texts.pop(name) for name in ("q", *address.parameters.kept_by_views.texts()) if name in texts}
            texts |= {"short": self._explorer.short_links.add(long, for_good=self.is_owner)} if long else {}
        return texts
