"""The settings and credentials for more work on a stored crawl."""

from collections.abc import Mapping
from typing import Any

from crawler.errors import CrawlError
from crawler.fetch.client import Client
from crawler.settings import Settings, validate
from crawler.store.folder import Manifest
from crawler.urls import host_of

# These change how far or how fast a crawl goes, but not what it makes of a page.
_ADJUSTABLE = (
    "max_pages",
    "max_depth",
    "rate",
    "concurrency",
    "timeout",
    "retries",
    "render_timeout",
    "connect_to",
    "block",
)


def reopened_settings(manifest: Manifest, options: Mapping[str, Any]) -> Settings:
    """The crawl's own settings, with those that the user gave now."""
    settings = validate({**manifest.settings, **options})
    for name, value in settings.stored().items():
        if name not in _ADJUSTABLE and value != manifest.settings.get(name, value):
            cure = "Use linkatlas rezone for that." if name in ("zones", "fields") else "Start a new crawl for that."
            raise CrawlError(f"The setting '{name}' differs from the one that this crawl was made with. {cure}")
    if settings.max_depth is not None and manifest.settings["max_depth"] is None:
        raise CrawlError("A depth limit can be raised on resuming, but not added. Start a new crawl for that.")
    if missing := [name for name in manifest.secrets if name not in settings.secrets_given()]:
        raise CrawlError(f"This crawl was made with {' and '.join(missing)}, which it does not store. Give them again.")
    return settings


async def trust_hosts(client: Client, manifest: Manifest) -> None:
    """Tell the client which hosts are the crawl's own."""
    await client.trust(manifest.start_url)
    for host in manifest.hosts:
        client.own(host)
    # Not to every host of a list, which may well be other people's.
    for host in (host_of(manifest.start_url), *manifest.settings["hosts"]):
        client.send_credentials_to(host, manifest.start_url)
