"""The one idea of a site. Zone rules, segments, views and the baseline of a comparison all belong to one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from crawler.base.errors import CrawlError
from crawler.model.urls import host_of, site_of
from crawler.store.folder import CrawlFolder, Manifest
from crawler.store.own_files import MANIFEST


class ListedCrawl(NamedTuple):
    path: Path
    manifest: Manifest


class Site(NamedTuple):
    name: str
    """This is a host without `www.`, and without the ports 80 and 443."""

    @classmethod
    def at(cls, host: str) -> "Site":
        return cls(site_of(host))

    @classmethod
    def of(cls, manifest: Manifest) -> "Site":
        """A crawl is of the site that it started on, whichever other hosts it covers."""
        return cls.at(host_of(manifest.start_url))

    @classmethod
    def of_crawl(cls, path: Path) -> "Site":
        return cls.of(CrawlFolder(path).read_manifest())

    @classmethod
    def reached_from(cls, host: str, crawls: Iterable[Path]) -> "Site":
        """Give the site that a crawl will be of, if the host redirects to where it did last time."""
        own = cls.at(host)
        for _, manifest in latest_first(crawls):
            if own in (cls.of(manifest), cls.at(manifest.typed_host or "")):
                return cls.of(manifest)
        return own

    def crawls(self, among: Iterable[Path]) -> list[ListedCrawl]:
        """The latest is first. A crawl of a list of URLs is no crawl of a site."""
        return [
            crawl for crawl in latest_first(among) if Site.of(crawl.manifest) == self and not crawl.manifest.is_list
        ]


def previous_crawl(path: Path, among: Iterable[Path]) -> Path | None:
    """Give the latest crawl of the same site that started before this one. A whole one goes before any that is not."""
    own = CrawlFolder(path).read_manifest()
    earlier = [crawl for crawl in Site.of(own).crawls(among) if crawl.manifest.started_at < own.started_at]
    whole = [crawl for crawl in earlier if crawl.manifest.ending == "complete"]
    return next((crawl.path for crawl in whole or earlier), None)


def latest_first(crawls: Iterable[Path]) -> Iterator[ListedCrawl]:
    """Give the crawls that can be read, by when they started. Later work on a crawl does not make it the latest."""
    for path in by_start(crawls):
        with suppress(CrawlError):
            yield ListedCrawl(path, CrawlFolder(path).read_manifest())


def by_start(crawls: Iterable[Path]) -> list[Path]:
    """The latest is first. Of two that started in one second, the later has a number after its name."""
    return sorted(crawls, key=lambda path: (started_at(path), len(path.name), path.name), reverse=True)


def started_at(path: Path) -> str:
    """It is empty for a crawl that can't be read."""
    try:
        return _read_start(path, (path / MANIFEST).stat().st_mtime_ns)
    except (CrawlError, OSError):
        return ""


@lru_cache(maxsize=10_000)
def _read_start(path: Path, _changed_at: int) -> str:
    """Every screen lists the crawls, so a manifest is read again only once it has changed."""
    return str(CrawlFolder(path).read_manifest().started_at)
