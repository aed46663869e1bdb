"""Makes a crawl from other tools' exports."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import duckdb

from crawler.analyse.opening import StoredCrawl, open_crawl
from crawler.analyse.tables import build_tables
from crawler.base.errors import CrawlError, did_you_mean
from crawler.base.messages import Option
from crawler.base.progress import Reporter
from crawler.base.tuning import collecting_seldom
from crawler.imports import headers
from crawler.imports.headers import find_columns
from crawler.imports.link_values import CANONICAL, LINK, REDIRECT
from crawler.imports.links import LinkTables
from crawler.imports.pages import listed_pages, read_pages
from crawler.imports.site import Site, site_of_pages
from crawler.imports.staged import Staged
from crawler.imports.tables import File, Table, open_tables
from crawler.jobs.adding_data import DataOptions, is_data_header, store_data
from crawler.jobs.analysing import analysing
from crawler.model.fields import Source, unmeasured_fields
from crawler.model.settings import Settings, validate
from crawler.model.urls import URL_OR_PATH, Address, UrlRules, host_of, root_of
from crawler.store.ahead import one_ahead
from crawler.store.database import connect, explaining_shortages
from crawler.store.disk import scratch
from crawler.store.folder import CrawlFolder, Manifest, now
from crawler.store.journal import Journal
from crawler.store.new_crawl import new_crawl

_MOST_NAMED = 8
# A column gives the field of its own name, but for these.
_GIVES = {
    "alt": ["anchor"], "link_path": ["block"], "link_origin": ["made_by_script"], "response_time": ["load_time"],
    "rel": ["rel", "follow"], "nofollow": ["follow"],
}  # fmt: skip


def import_files(
    files: Sequence[tuple[str | Path, str]],
    out: Path,
    reporter: Reporter | None = None,
    start: str | None = None,
    hosts: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
) -> StoredCrawl:
    """`files` are paths, each with the name that its user knows. `columns` gives the header of some roles."""
    reporter = reporter or Reporter()
    settings = validate({"hosts": list(hosts), "keep_html": False, "render": "never"})
    given, sources = _checked(columns or {}), [File(Path(path), name) for path, name in files]
    with new_crawl(out) as folder, collecting_seldom():
        with (
            scratch(out / "importing") as work,
            connect(work / "spill") as database,
            explaining_shortages(),
        ):
            manifest = _import(sources, folder, work, database, settings, start, given, reporter)
        folder.write_manifest(manifest)
        analysing(reporter)
        build_tables(folder)
    return open_crawl(out)


def _checked(columns: Mapping[str, str]) -> dict[str, str]:
    given = {
        {"origin": "source", "destination": "target"}.get(role.lower(), role.lower()): name
        for role, name in columns.items()
    }
    roles = {**headers.LINKS, **headers.PAGES}
    for role in given.keys() - roles.keys():
        raise CrawlError(
            f"'{role}' is not a column that an import reads.{did_you_mean(role, roles)} The main ones are source and target."
        )
    return given


def _import(
    files: Sequence[File],
    folder: CrawlFolder,
    work: Path,
    database: duckdb.DuckDBPyConnection,
    settings: Settings,
    typed_start: str | None,
    given: Mapping[str, str],
    reporter: Reporter,
) -> Manifest:
    rules, progress = UrlRules(), reporter.progress
    try:
        start = rules.parse_typed(typed_start) if typed_start else None
    except ValueError as error:
        raise CrawlError(str(error)) from None
    tables = _sort_tables(files, given, database, reporter)
    progress.restart("Reading the files", "", 0)
    link_tables, page_tables = (
        [Staged.of(table, find_columns(table.header, names, given), database, work) for table in tables[kind]]
        for kind, names in (("links", headers.LINKS), ("pages", headers.PAGES))
    )
    links = LinkTables(link_tables, database) if link_tables else None
    root = root_of(start.identity) if start else None
    # A list of pages can have other sites' URLs in it, so the links say best what the site is.
    described = (
        links.origins(rules, root) if links else chain(*(listed_pages(table, rules, root) for table in page_tables))
    )
    site = site_of_pages(described, start, settings.hosts, settings.tracking_parameters)
    for table in page_tables:
        read_pages(table, site)

    journal = Journal(folder, Manifest("", [], settings.stored()))
    progress.restart("Importing", "links", 0)
    for rows in one_ahead(links.read(site, journal.schemas)) if links else ():
        journal.commit(rows)
        progress.done += len(rows["links"])
    start_url = _choose_start(site, start)
    journal.commit(site.journal_tables(journal.schemas))

    hosts = sorted(site.rules.hosts, key=lambda host: (host != host_of(start_url), host))
    staged = (*link_tables, *page_tables)
    measured = {field for table in staged for role in table.columns for field in _GIVES.get(role, [role])}
    if links:
        measured |= {"links", *(["rel_canonical"] if CANONICAL in links.kinds else [])}
        measured |= {"resources"} if links.kinds - {LINK, REDIRECT, CANONICAL} else set()
    manifest = Manifest(
        start_url,
        hosts,
        settings.stored(),
        ended_at=now(),
        ending="complete",
        imported_from=[file.name for file in files],
        unmeasured=unmeasured_fields(measured),
        positions=links.positions if links else [],
    )
    for message in _account(staged, site, manifest):
        reporter.tell(message)
    for data in tables["data"]:
        manifest = store_data(data, folder, manifest, database, work, DataOptions(), reporter)
    return manifest


def _account(staged: Sequence[Staged], site: Site, manifest: Manifest) -> Iterator[str]:
    for table in staged:
        yield table.account()
        if unread := [
            name for number, name in enumerate(table.table.header) if name and number not in table.columns.values()
        ]:
            cure = " Add the file as data to keep them." if "url" in table.columns else ""
            yield f"  Columns not read: {_some(unread)}.{cure}"
    yield f"The site is {_some(manifest.hosts)}, and it starts at {manifest.start_url}"
    pages = (site.facts.get(url_id, {}) for url_id in site.sources)
    if blind := sum(facts.get("status_code", 0) // 100 == 3 and "redirect_id" not in facts for facts in pages):
        yield f"The files do not say where {blind:,} of its redirects lead, so the pages behind them may show as orphans."
    if any("hreflang" in reason.lower() for table in staged for reason in table.left_out):
        yield "Hreflang is no link, so a page that only it leads to is an orphan."


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (
        f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    )


def _sort_tables(
    files: Sequence[File], given: Mapping[str, str], database: duckdb.DuckDBPyConnection, reporter: Reporter
) -> dict[str, list[Table]]:
    def kind_of(header: Sequence[str]) -> str | None:
        if {"source", "target"} <= find_columns(header, headers.LINKS, given).keys():
            return "links"
        roles = find_columns(header, headers.PAGES, given).keys()
        return (
            "pages"
            if "url" in roles and roles & {"status_code", "content_type", "indexable"}
            else "data"
            if is_data_header(header)
            else None
        )

    tables: dict[str, list[Table]] = {"links": [], "pages": [], "data": []}
    for file in files:
        found = open_tables(file, lambda header: kind_of(header) is not None, database)
        if not any(kind_of(table.header) for table in found):
            raise _no_columns(found[0])
        for table in found:
            if kind := kind_of(table.header):
                tables[kind].append(table)
            else:
                reporter.tell(f"{table.name} is left out, since it has no columns of links or pages.")
    # A table of links whose columns are unknown must not pass for figures about its sources.
    for table in tables["data"]:
        if sum(bool(URL_OR_PATH.match(cell)) for cell in table.example) > 1:
            raise _no_columns(table)
    known = [table for kind in ("links", "pages") for table in tables[kind]]
    if not known:
        raise _no_columns(tables["data"][0], " A table of figures about URLs can be added to a crawl.")
    for name in given.values():
        if not any(headers.plain(name) in map(headers.plain, table.header) for table in known):
            raise CrawlError(
                f"No file has a column named '{name}'. {known[0].name} has: {', '.join(known[0].header[:30])}."
            )
    return tables


def _no_columns(table: Table, more: str = "") -> CrawlError:
    return CrawlError(
        f"{table.name} has no columns that are known as source and target. It has: {', '.join(table.header[:30])[:600]}. "
        "Say which they are, with ",
        Option.COLUMNS,
        f".{more}",
    )


def _choose_start(site: Site, typed: Address | None) -> str:
    start = site.ids.get(typed.identity) if typed else site.likely_start()
    if start is None or start not in site.sources:
        raise CrawlError(f"The start URL is not a page in the files. Perhaps it is {site.urls[site.likely_start()]}")
    site.found([start], Source.START)
    return site.urls[start]
