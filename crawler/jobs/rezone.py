"""Applies new zone rules and custom fields to a crawl, from its stored HTML, and fills the fields that it predates."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from crawler.errors import CrawlError
from crawler.extract.workers import Page, Workers
from crawler.jobs.progress import Reporter
from crawler.jobs.running import analysed, run
from crawler.jobs.stored_html import stored_document
from crawler.reader import StoredCrawl
from crawler.settings import Settings, validate
from crawler.store.fields import CUSTOM_PREFIX, TABLES
from crawler.store.folder import CrawlFolder, Manifest
from crawler.store.journal import Journal, read_file


def rezone(
    path: Path, options: Mapping[str, Any], reporter: Reporter | None = None, keep_others: bool = False
) -> StoredCrawl:
    """The zones and fields in `options` replace the crawl's own. Nothing is requested.

    With `keep_others`, they are added to the crawl's own instead.
    """
    reporter = reporter or Reporter()
    folder = CrawlFolder(path)
    folder.read_manifest()
    with folder.exclusive():
        old = folder.read_manifest()
        if old.imported_from:
            raise CrawlError(f"{path} is an import and has no HTML, so new rules and fields need a crawl.")
        if not old.settings["keep_html"]:
            cause = "came in a bundle, which holds no HTML" if old.is_from_bundle else "was crawled with keep_html off"
            raise CrawlError(f"{path} {cause}, so new rules and fields need a new crawl.")
        zones, fields = options.get("zones", {}), options.get("fields", {})
        if keep_others:
            own = old.settings["zones"]
            # A crawl with no rules of its own never chose a mode.
            mode = {"resolve": own["resolve"]} if own["selectors"] or own["resolve"] == "closest" else {}
            zones = own["selectors"] | mode | zones
            fields = old.settings["fields"] | fields
        settings = validate(old.settings | {"zones": zones, "fields": fields})
        for name in settings.fields.keys() & old.data_fields.keys():
            raise CrawlError(f"The name '{name}' is taken by a field from added data. Choose another.")
        if announcement := settings.zones.announcement():
            reporter.tell(announcement)
        journal = Journal(folder, old)
        journal.require_commits()
        with folder.next_journal(replace(old, settings=settings.stored())) as new:
            run(_rewrite(journal, Journal(folder, new), new, settings, reporter))
        return analysed(folder, reporter)


async def _rewrite(old: Journal, new: Journal, manifest: Manifest, settings: Settings, reporter: Reporter) -> None:
    reporter.progress.restart("Re-zoning", "pages", waiting=old.count("html"))
    empty_zones = {zone for zone, selectors in settings.zones.selectors.items() if selectors}
    with Workers(settings, frozenset(manifest.hosts)) as workers:
        for part in old.parts:
            files = {table: part.path / f"{table}.parquet" for table in part.rows}
            stored = read_file(files["html"]).to_pylist() if "html" in files else []
            pages = await asyncio.gather(*(workers.read(stored_document(row)) for row in stored))
            changed: dict[str, pa.Table] = {}
            if "links" in files:
                changed["links"] = _reread(files["links"], [page.links for page in pages], new.schemas["links"])
                empty_zones -= set(changed["links"]["position"].unique().to_pylist())
            if "resources" in files:
                changed["resources"] = _reread(
                    files["resources"], [page.resources for page in pages], new.schemas["resources"]
                )
            if "visits" in files:
                by_visit = {row["sequence"]: page for row, page in zip(stored, pages, strict=True)}
                changed["visits"] = _with_fields(read_file(files["visits"]), by_visit, settings, new.schemas["visits"])
            new.write_segment(part.path.name, changed, list(files.values()))
            reporter.progress.done += len(pages)
            reporter.progress.waiting -= len(pages)
    for zone in sorted(empty_zones):
        reporter.tell(f"No link is in {zone}. Check its selectors.")


def _from_html(table: str) -> list[str]:
    return [column.name for column in TABLES[table] if column.origin == "html"]


def _reread(file: Path, extracted: list[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """Links or resources with their new positions, and the fields that they predate.

    Rules never change which elements are found, so the new rows line up with the old.
    """
    rows = read_file(file)
    # The browser's requests have no element.
    from_element = rows["element"].is_valid().to_numpy()
    if from_element.sum() != sum(map(len, extracted)):
        raise CrawlError("The stored HTML no longer gives this crawl's links. Crawl again to apply new rules.")
    columns: dict[str, Any] = dict(zip(rows.column_names, rows.columns, strict=True))
    places = pa.array(np.cumsum(from_element) - 1, mask=~from_element)
    for name in _from_html(file.stem):
        if name == "position" or name not in columns:
            values = pa.chunked_array([batch[name] for batch in extracted], schema.field(name).type)
            columns[name] = values.take(places)
    return pa.table({name: columns[name] for name in schema.names if name in columns})


def _with_fields(visits: pa.Table, pages: Mapping[int, Page], settings: Settings, schema: pa.Schema) -> pa.Table:
    """A field that the HTML can't give gets no column, which is what says that the part predates it."""
    wanted = [name for name in _from_html("pages") if name not in visits.column_names]
    wanted += [CUSTOM_PREFIX + name for name in settings.fields]
    rows = visits.to_pylist()
    for row in rows:
        found = pages[row["sequence"]].findings.fields if row["parsed_html"] else {}
        row.update({name: found.get(name) for name in wanted})
    return pa.Table.from_pylist(
        rows, pa.schema(field for field in schema if field.name in (*visits.column_names, *wanted))
    )
