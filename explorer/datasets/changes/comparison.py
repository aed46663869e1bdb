"""Compares a crawl with an earlier one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING

from crawler.analyse.opening import StoredCrawl
from crawler.base.errors import CrawlError
from crawler.model.fields import DETECTED_REASONS, PAGE_COLUMNS
from crawler.model.urls import UrlRules, host_of, root_of
from crawler.store.completeness import gaps_of
from crawler.store.database import identifier, quoted
from crawler.store.folder import Manifest
from explorer.datasets.columns import COMPARED, COMPARED_ON_LINKS

if TYPE_CHECKING:
    from crawler.analyse.what_if import Step
    from explorer.datasets.session import Session

# Compared at once, so that little has to spill to disk.
_BATCH_LINKS = 4_000_000
# With other values for these, a page that one crawl lacks may just not have been looked for.
_DISCOVERY = ("find_sitemaps", "sitemaps", "tracking_parameters")
# An import can have these for some pages and not for others.
_PATCHY = ("status_code", "redirect_location", "content_type", "indexable")


@dataclass(frozen=True)
class Baseline:
    crawl: StoredCrawl
    roots: tuple[tuple[str, str], ...]
    """Each root of the earlier crawl, with the one that it stands for."""

    def describe(self) -> str:
        return f"Compared with {self.crawl.path.name}, crawled on {self.crawl.manifest.started_at[:10]}."

    def notices(self, after: StoredCrawl, is_about_links: bool) -> Iterator[str]:
        before = self.crawl
        for hosts in dict.fromkeys((host_of(old), host_of(new)) for old, new in self.roots):
            yield "{} is compared with {}.".format(*hosts)
        for crawl in (before, after):
            if crawl.partial_notice():
                yield f"{crawl.path.name} covers part of its site, so the pages that it lacks are unknown."
                yield from gaps_of(crawl.summary)
        if differing := _differing(before.manifest, after.manifest):
            yield f"The crawls differ in {' and '.join(differing)}, so the pages that one of them lacks are unknown."
        compared = (
            {("links", name) for name in COMPARED_ON_LINKS}
            if is_about_links
            else {("pages", name) for name in COMPARED}
        )
        if names := sorted(name for _, name in compared & {*before.missing, *after.missing}):
            yield f"One of the crawls is older than {', '.join(names)}, so that is not compared."
        if is_about_links and not _comparable_zone(before.manifest, after.manifest):
            yield "The crawls have different zone rules, so no link counts as moved. Re-zone one with the other's rules."

    def earlier_urls(self, url: str) -> list[str]:
        return [*(old + url.removeprefix(new) for old, new in self.roots if url.startswith(new)), url]


def map_hosts(before: Manifest, after: Manifest, pairs: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """From pairs such as `staging.example=www.example`. With none, crawls of unrelated hosts map start to start."""
    starts = [host_of(manifest.start_url) for manifest in (before, after)]
    pairs = [pair for pair in pairs if pair.strip()]
    if not pairs and not set(before.hosts) & set(after.hosts):
        pairs = ["=".join(starts)]
    return tuple(dict(root for pair in pairs for root in _roots(pair, before, after)).items())


def _roots(pair: str, before: Manifest, after: Manifest) -> list[tuple[str, str]]:
    try:
        old, new = (part.strip() for part in pair.split("="))
        old_host, new_host = (UrlRules().parse_typed(text).host for text in (old, new))
    except ValueError:
        raise CrawlError(f"'{pair[:200]}' is not a host mapping. Write it like staging.example=www.example.") from None
    if old_host not in before.hosts and new_host in before.hosts:
        old, new, old_host, new_host = new, old, new_host, old_host
    for host, manifest, which in ((old_host, before, "earlier"), (new_host, after, "later")):
        if host not in manifest.hosts:
            raise CrawlError(f"The {which} crawl does not cover {host}. It covers {', '.join(manifest.hosts[:5])}.")
    schemes = [
        root_of(UrlRules().parse_typed(text if "://" in text else manifest.start_url).identity).partition(":")[0]
        for text, manifest in ((old, before), (new, after))
    ]
    by_scheme = [(scheme, scheme) for scheme in ("https", "http")] if schemes[0] == schemes[1] else [tuple(schemes)]
    return [(f"{first}://{old_host}/", f"{second}://{new_host}/") for first, second in by_scheme]


def build_page_changes(session: "Session", step: "Step") -> None:
    baseline = _baseline(session)
    before, after = baseline.crawl, session.crawl
    step("Comparing the pages", 0)
    cases = "".join(
        f"WHEN starts_with(url, {quoted(old)}) THEN {quoted(new)} || url[{len(old) + 1}:] "
        for old, new in baseline.roots
    )
    session.execute(f"CREATE OR REPLACE MACRO mapped(url) AS {f'CASE {cases}ELSE url END' if cases else 'url'}")
    custom = [
        name
        for name, rule in after.manifest.settings["fields"].items()
        if before.manifest.settings["fields"].get(name) == rule
    ]
    is_comparable = not _differing(before.manifest, after.manifest)
    script = _script("page_changes.sql").format(
        differences=", ".join(
            _difference(name, before, after) for name in (*COMPARED, *custom) if name not in _unmeasured(before, after)
        ),
        before_is_whole=is_comparable and not before.partial_notice(),
        after_is_whole=is_comparable and not after.partial_notice(),
    )
    session.execute(script)


def build_link_changes(session: "Session", step: "Step") -> None:
    session.derive("page_changes", step)
    before, after = _baseline(session).crawl, session.crawl
    manifests = (before.manifest, after.manifest)
    if any("inlinks" in manifest.unmeasured for manifest in manifests):
        raise CrawlError("One of the two is an import with no links, so only their pages can be compared.")
    step("Finding the pages whose links differ", 0)
    script = _script("link_origins.sql").format(
        zone=(None if "position" in _predated(before, after) else _comparable_zone(*manifests)) or "''",
        **{name: "NULL" if name in _unmeasured(before, after) else name for name in ("anchor", "follow")},
        with_scripts="render" not in _differing(*manifests),
        batch_links=_BATCH_LINKS,
    )
    session.execute(script)
    names = ("batch", "before_first", "before_last", "after_first", "after_last")
    stretches = ", ".join(f"coalesce({'min' if 'first' in name else 'max'}({name}), -1)" for name in names[1:])
    batches = session.execute(f"SELECT batch, {stretches} FROM changed_origins GROUP BY batch ORDER BY batch")
    # With no change, an empty batch still makes the table.
    for number, batch in enumerate(batches or [(-1,) * len(names)]):
        step("Comparing the links", number / max(len(batches), 1))
        select = _script("link_changes.sql").format(**dict(zip(names, batch, strict=True)))
        session.execute(
            f"{'INSERT INTO link_changes' if number else 'CREATE OR REPLACE TABLE link_changes AS'} {select}"
        )


def _baseline(session: "Session") -> Baseline:
    if session.lens.baseline is None:
        raise CrawlError("Changes need a crawl to compare with. See linkatlas compare.")
    return session.lens.baseline


def _predated(*crawls: StoredCrawl) -> set[str]:
    return {name for crawl in crawls for table, name in crawl.missing if table in ("pages", "links")}


def _unmeasured(*crawls: StoredCrawl) -> set[str]:
    """The fields that can't be compared, since an import does not give them or a crawl predates them."""
    return _predated(*crawls).union(*(crawl.manifest.unmeasured for crawl in crawls))


def _difference(name: str, before: StoredCrawl, after: StoredCrawl) -> str:
    is_url = any(column.name == name and column.kind == "url" for column in PAGE_COLUMNS)
    old, new = (f"{'mapped' if is_url else ''}({side}.{identifier(name)})" for side in ("_old", "_new"))
    imported = [value for value, crawl in ((old, before), (new, after)) if crawl.manifest.imported_from]
    are_known = "".join(f" AND {value} IS NOT NULL" for value in imported if name in _PATCHY)
    return f"if({old} IS DISTINCT FROM {new}{are_known}, {quoted(name)}, NULL)"


def _differing(before: Manifest, after: Manifest) -> list[str]:
    renders = {manifest.settings["render"] == "never" for manifest in (before, after)}
    return [name for name in _DISCOVERY if before.settings[name] != after.settings[name]] + ["render"] * (
        len(renders) - 1
    )


def _comparable_zone(before: Manifest, after: Manifest) -> str | None:
    """The SQL for a link's zone that means the same in both crawls, if there is any."""
    from crawler.model.settings import Zones

    old, new = (Zones.model_validate(manifest.settings["zones"]) for manifest in (before, after))
    # Another tool has rules of its own.
    tools = {(bool(manifest.imported_from), "position" in manifest.unmeasured) for manifest in (before, after)}
    if (old.rules, old.resolve) != (new.rules, new.resolve) or len(tools) > 1:
        return None
    if old.detects == new.detects or before.imported_from:
        return "position"
    detected = ", ".join(map(quoted, DETECTED_REASONS))
    return None if old.moves or new.moves else f"if(zone_reason IN ({detected}), 'main', position)"


def _script(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
