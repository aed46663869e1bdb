"""Builds a crawl's tables from its journal."""

import shutil
from collections.abc import Callable, Iterable
from functools import partial
from importlib.resources import files
from pathlib import Path
from time import monotonic

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from crawler.analyse.graph import LinkKinds
from crawler.analyse.measures import Measures, measure
from crawler.analyse.repeats import REPEAT_COLUMNS, Repeats
from crawler.errors import CrawlError
from crawler.store.database import connect, create_view, identifier, quoted
from crawler.store.fields import (
    CUSTOM_PREFIX,
    EXTERNAL_COLUMNS,
    PAGE_COLUMNS,
    REDIRECT_MAP_COLUMNS,
    URL_COLUMNS,
    Column,
)
from crawler.store.folder import SUMMARY, CrawlFolder, Manifest, Summary, flush_to_disk, write_json
from crawler.store.journal import Journal

_ROW_GROUP = 250_000


def build_tables(folder: CrawlFolder) -> None:
    """Replace the tables with ones that hold all that is committed. Hold `folder.building_tables` for it."""
    started = monotonic()
    manifest = folder.read_manifest()
    journal = Journal(folder, manifest)
    journal.require_commits()
    draft = folder.path / "draft-tables"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        with connect(draft / "spill") as database:
            rows = _write_tables(database, journal, manifest, draft)
            counts = database.sql(
                "SELECT fetch_status, count(*), count(status_code) FROM answers SEMI JOIN known USING (id) "
                "GROUP BY ALL ORDER BY ALL"
            ).fetchall()
        statuses = {status: pages for status, pages, _ in counts}
        fetched = sum(answered for _, _, answered in counts)
        seconds = round(monotonic() - started, 2)
        write_json(draft / SUMMARY, Summary(manifest, journal.commits, rows, statuses, fetched, seconds))
        for path in draft.glob("*.parquet"):
            flush_to_disk(path)
        folder.add_tables(draft)
    except (duckdb.IOException, duckdb.InvalidInputException, duckdb.OutOfMemoryException) as error:
        raise CrawlError(f"Can't build the tables of {folder.path}: {str(error).splitlines()[0]}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write_tables(
    database: duckdb.DuckDBPyConnection, journal: Journal, manifest: Manifest, draft: Path
) -> dict[str, int]:
    for table in ("urls", "found", "visits", "checks", "redirect_map"):
        if paths := journal.files(table):
            create_view(database, f"journal_{table}", paths)
        else:
            database.register(f"journal_{table}", journal.schemas[table].empty_table())
    database.execute("SET VARIABLE ending = ?::VARCHAR", [manifest.ending])
    database.execute(_script("journal_views.sql"))
    measures = measure(database, journal)
    database.register("measures", measures.table)
    database.execute(_script("derived_fields.sql"))
    database.execute(_script("redirect_map.sql"))
    repeats = Repeats(database, journal.page_rows("links", _ROW_GROUP, REPEAT_COLUMNS))
    custom = "".join(
        f", {identifier(CUSTOM_PREFIX + name)} AS {identifier(name)}" for name in manifest.settings["fields"]
    )
    return {
        "urls": _copy(database, "url_fields", URL_COLUMNS, draft / "urls.parquet", ", landing_id"),
        "pages": _copy(database, "page_fields", PAGE_COLUMNS, draft / "pages.parquet", custom),
        "external": _copy(database, "external_fields", EXTERNAL_COLUMNS, draft / "external.parquet"),
        "links": _stream(journal, "links", partial(_finish_links, repeats), measures, draft),
        "resources": _stream(journal, "resources", _finish_resources, measures, draft),
        "redirect_map": _copy(database, "redirect_map_fields", REDIRECT_MAP_COLUMNS, draft / "redirect_map.parquet"),
    }


def _script(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _copy(database: duckdb.DuckDBPyConnection, view: str, columns: Iterable[Column], path: Path, more: str = "") -> int:
    names = ", ".join(f'"{column.name}"' for column in columns)
    statement = f"COPY (SELECT id, {names}{more} FROM {view} ORDER BY id) TO {quoted(path)} (COMPRESSION zstd)"
    return int(database.execute(statement).fetchall()[0][0])


def _stream(
    journal: Journal,
    table: str,
    finish: Callable[[pa.Table, Measures], pa.Table],
    measures: Measures,
    draft: Path,
) -> int:
    """Rewrite link or resource rows piece by piece, in crawl order, so memory does not grow with them."""

    def numbered(rows: pa.Table, first: int) -> pa.Table:
        for number in (0, 1):
            ids = pa.array(measures.new_ids[rows.column(number).to_numpy()])
            rows = rows.set_column(number, rows.column_names[number], ids)
        return rows.add_column(0, "id", pa.array(np.arange(first, first + len(rows))))

    schema = numbered(finish(journal.schemas[table].empty_table().drop_columns("sequence"), measures), 0).schema
    written = 0
    with pq.ParquetWriter(
        draft / f"{table}.parquet",
        schema,
        compression="zstd",
        use_dictionary=schema.names[1:],  # type: ignore[arg-type]
        column_encoding={"id": "DELTA_BINARY_PACKED"},
        write_statistics=[field.name for field in schema if field.type != pa.string()],
    ) as writer:
        for chunk in journal.page_rows(table, _ROW_GROUP):
            writer.write_table(numbered(finish(chunk, measures), written), row_group_size=2 * _ROW_GROUP)
            written += len(chunk)
    return written


def _finish_links(repeats: Repeats, rows: pa.Table, measures: Measures) -> pa.Table:
    links = LinkKinds.of(rows)
    juice = np.where(links.passes_share, measures.juice_per_link[links.origins], 0.0)
    rows = rows.append_column("juice", pa.array(juice))
    return repeats.add_to(rows.append_column("target_status_code", measures.status_codes.take(links.targets)))


def _finish_resources(rows: pa.Table, measures: Measures) -> pa.Table:
    urls = rows["url_id"].to_numpy()
    rows = rows.append_column("status_code", measures.resource_codes.take(urls))
    return rows.append_column("transfer_size", measures.transfer_sizes.take(urls))
