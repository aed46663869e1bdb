"""Applies new zone rules and custom fields to a crawl, from its stored HTML."""

import asyncio
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from crawler.errors import CrawlError
from crawler.extract.workers import Page, Workers
from crawler.jobs.progress import Reporter
from crawler.jobs.running import analysed, run
from crawler.jobs.stored_html import stored_document
from crawler.reader import StoredCrawl
from crawler.settings import Settings, validate
from crawler.store.fields import CUSTOM_PREFIX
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
            raise CrawlError(f"{path} is an import and has no HTML, so new rules need a crawl.")
        if not old.settings["keep_html"]:
            cause = "came in a bundle, which holds no HTML" if old.is_from_bundle else "was crawled with keep_html off"
            raise CrawlError(f"{path} {cause}, so new rules need a new crawl.")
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
        new = replace(old, settings=settings.stored(), journal=old.journal + 1)
        shutil.rmtree(folder.journal_path(new.journal), ignore_errors=True)
        try:
            run(_rewrite(Journal(folder, old), Journal(folder, new), new, settings, reporter))
        except BaseException:
            shutil.rmtree(folder.journal_path(new.journal), ignore_errors=True)
            raise
        # The manifest names the journal, so this one write switches the whole crawl.
        with folder.building_tables(wait=True):
            folder.write_manifest(new)
            folder.remove_others(folder.journal_path(new.journal))
        return analysed(folder, reporter)


async def _rewrite(old: Journal, new: Journal, manifest: Manifest, settings: Settings, reporter: Reporter) -> None:
    old.require_commits()
    reporter.progress.restart("Re-zoning", "pages", waiting=len(old.read("html", ["sequence"])))
    empty_zones = {zone for zone, selectors in settings.zones.selectors.items() if selectors}
    with Workers(settings, frozenset(manifest.hosts)) as workers:
        for segment in old.segments:
            files = {path.stem: path for path in segment.glob("*.parquet")}
            stored = read_file(files["html"]).to_pylist() if "html" in files else []
            pages = await asyncio.gather(*(workers.read(stored_document(row)) for row in stored))
            changed: dict[str, pa.Table] = {}
            if "links" in files:
                changed["links"] = _with_positions(read_file(files["links"]), [page.links for page in pages])
                empty_zones -= set(changed["links"]["position"].unique().to_pylist())
            if "resources" in files:
                changed["resources"] = _with_positions(
                    read_file(files["resources"]), [page.resources for page in pages]
                )
            if "visits" in files:
                by_visit = {row["sequence"]: page for row, page in zip(stored, pages, strict=True)}
                changed["visits"] = _with_fields(read_file(files["visits"]), by_visit, settings, new.schemas["visits"])
            new.write_segment(segment.name, changed, [path for name, path in files.items() if name not in changed])
            reporter.progress.done += len(pages)
            reporter.progress.waiting -= len(pages)
    for zone in sorted(empty_zones):
        reporter.tell(f"No link is in {zone}. Check its selectors.")


def _with_positions(rows: pa.Table, extracted: list[pa.RecordBatch]) -> pa.Table:
    """Rules never change which elements are found, so the new rows line up with the old."""
    positions = pa.concat_arrays([pa.array([], pa.string()), *(batch["position"] for batch in extracted)])
    from_element = rows["element"].combine_chunks().is_valid()
    if from_element.true_count != len(positions):
        raise CrawlError("The stored HTML no longer gives this crawl's links. Crawl again to apply new rules.")
    column = pc.replace_with_mask(rows["position"].combine_chunks(), from_element, positions)
    return rows.set_column(rows.column_names.index("position"), "position", column)


def _with_fields(visits: pa.Table, pages: Mapping[int, Page], settings: Settings, schema: pa.Schema) -> pa.Table:
    rows = visits.to_pylist()
    for row in rows:
        found = pages[row["sequence"]].findings.fields if row["parsed_html"] else {}
        row.update({CUSTOM_PREFIX + name: found.get(CUSTOM_PREFIX + name) for name in settings.fields})
    return pa.Table.from_pylist(rows, schema)
