"""One visitor's way into the explorer. Every screen and route goes through it, so it is where rights are enforced."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from crawler.base.errors import CrawlError
from explorer.datasets.catalogue import COMPARISONS
from explorer.datasets.segments import Segments
from explorer.datasets.session import Session
from explorer.services.exploring.urls import find_url
from explorer.services.sessions import Against, SessionCache, previous_crawl
from explorer.web.hosting.access import Access, Grant, crawl_id
from explorer.web.hosting.address import Address
from explorer.web.hosting.jobs import Jobs
from explorer.web.hosting.owner import OwnerActions
from explorer.web.hosting.short_links import LONGEST_LINK, ShortLinks
from explorer.workspace.segment_file import SegmentFile
from explorer.workspace.views.offered import find_view, offered_views, views_of_site
from explorer.workspace.views.store import StoredView

T = TypeVar("T")


class RefusedError(CrawlError):
    """The visitor's token does not allow this."""


@dataclass(frozen=True)
class Explorer:
    """What all visitors share."""

    library: SessionCache
    access: Access
    short_links: ShortLinks
    public_address: str
    """Where other machines reach the server."""
    jobs: Jobs = field(default_factory=Jobs)
    uploads: TemporaryDirectory[str] = field(default_factory=lambda: TemporaryDirectory(prefix="linkatlas-"))


class Permissions:
    def __init__(self, explorer: Explorer, grant: Grant) -> None:
        self._explorer, self._grant = explorer, grant
        self.is_owner = grant.is_owner
        self.public_address = explorer.public_address

    def owner_actions(self) -> OwnerActions:
        """The only way to change anything."""
        if not self.is_owner:
            raise RefusedError("This link is read-only.")
        return OwnerActions(self._explorer.library, self._explorer.jobs, Path(self._explorer.uploads.name))

    def crawls(self) -> dict[str, Path]:
        crawls = self._explorer.library.crawls()
        return {name: path for name, path in crawls.items() if self.is_owner or crawl_id(path) in self._grant.readable}

    def path_of(self, crawl: str) -> Path:
        if path := self.crawls().get(crawl):
            return path
        if not self.is_owner:
            raise RefusedError("Your link does not open this crawl. Choose one from the list.")
        raise CrawlError(f"There is no crawl named '{crawl[:200]}' here. Choose one from the list.")

    def use(self, address: Address, use: Callable[[Session], T]) -> T:
        path, against = self.path_of(address.crawl), None
        if address.dataset in COMPARISONS:
            if not address.before:
                raise CrawlError("This site has no earlier crawl here. Choose one to compare with.")
            against = Against(self.path_of(address.before), address.hosts.split(","))
        return self._explorer.library.use(path, use, address.what_if, against)

    def segments(self, crawl: str) -> Segments:
        return SegmentFile(self._explorer.library.workspace, self.path_of(crawl)).read()

    def home_of(self, address: Address, url: str) -> tuple[str, str]:
        """The crawl that knows a URL, and its spelling there. A removed page is only in the earlier crawl."""
        if address.before and not self.use(Address(address.crawl), partial(find_url, url=url)):
            compared = replace(address, dataset=COMPARISONS[0])
            for earlier in self.use(
                compared, lambda session: session.lens.baseline.earlier_urls(url) if session.lens.baseline else []
            ):
                if self.use(Address(address.before), partial(find_url, url=earlier)):
                    return address.before, earlier
        return address.crawl, url

    def views(self, crawl: str, on_damage: Callable[[str], object] = lambda _: None) -> list[StoredView]:
        workspace, path = self._explorer.library.workspace, self.path_of(crawl)
        if self.is_owner:
            return offered_views(workspace, path, on_damage)
        return views_of_site(offered_views(workspace, path), path)

    def read_only_token(self, address: Address) -> str | None:
        """None on a server that only this machine reaches."""
        ids = [crawl_id(self.path_of(crawl)) for crawl in (address.crawl, address.before) if crawl]
        access = self._explorer.access
        return access.read_only_token(filter(None, ids)) if access.token else None

    def crawl_in(self, parameters: Mapping[str, str]) -> str:
        return parameters.get("crawl") or next(iter(self.crawls()), "")

    def address_from(self, parameters: Mapping[str, str]) -> Address:
        if "short" in parameters:
            parameters = {**parameters, **self._explorer.short_links.parameters(parameters["short"])}
        address = Address.from_parameters(parameters, self.crawl_in(parameters))
        if address.view and "q" not in parameters:
            stored = find_view(self.views(address.crawl), address.view)
            address = replace(
                Address.of_view(address.crawl, stored), page=address.page, before=address.before, hosts=address.hosts
            )
        return self.completed(address)

    def completed(self, address: Address) -> Address:
        """A comparison is with the site's previous crawl, unless the address names another."""
        if address.dataset not in COMPARISONS or address.before:
            return address
        names = {path: name for name, path in self.crawls().items()}
        previous = previous_crawl(self.path_of(address.crawl), names)
        return replace(address, before=names[previous]) if previous else address

    def parameters_of(self, address: Address) -> dict[str, str]:
        """The parameters that `address` reads back, with a short name in place of long texts."""
        parameters = address.parameters()
        # Room for the server's address and a token.
        if len(address.link()) > LONGEST_LINK - 300:
            texts: dict[str, str] = {
                name: parameters.pop(name) for name in ("q", "remove", "add") if name in parameters
            }
            parameters |= {"short": self._explorer.short_links.add(texts, for_good=self.is_owner)} if texts else {}
        return parameters
