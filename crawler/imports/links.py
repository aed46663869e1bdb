"""Reads tables of links, such as Screaming Frog's All Inlinks, a piece at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawler.errors import CrawlError
from crawler.extract.links import rel_flags
from crawler.imports import cells, link_values
from crawler.imports.link_values import CANONICAL, LINK, REDIRECT
from crawler.imports.site import Site
from crawler.imports.staged import Staged
from crawler.store.ahead import one_ahead
from crawler.store.fields import POSITIONS, Source
from crawler.store.journal import whole_pages
from crawler.urls import Address, UrlRules

_CHUNK_ROWS = 500_000
_MAX_POSITIONS = 100
_OF_THE_TARGET = ("status_code", "status", "size")
_OF_THE_LINK = (
    "anchor", "alt", "position", "follow", "nofollow", "rel", "target_attribute", "link_path", "link_origin", "qualifying", "block",
    "heading", "href", "made_by_script",
)  # fmt: skip
# Rows of these kinds are facts about their source.
_OF_THE_PAGE = f"('{REDIRECT}', '{CANONICAL}')"


class LinkTables:
    def __init__(self, staged: Sequence[Staged], database: duckdb.DuckDBPyConnection) -> None:
        self._staged, self._database = staged, database
        self.roles = {role for table in staged for role in table.columns}
        self.positions: list[str] = []
        """The zones that are not ours."""
        self.kinds: set[str] = set()
        files = list(dict.fromkeys(table.table.file for table in staged))
        selects = []
        for part, table in enumerate(staged):
            roles = ("source", "target", "type", *_OF_THE_TARGET, *_OF_THE_LINK)
            columns = ", ".join(f'{"" if role in table.columns else "NULL::VARCHAR AS "}"{role}"' for role in roles)
            selects.append(
                f"SELECT {part} AS part, {files.index(table.table.file)} AS file, file_row_number AS row, {columns} FROM {table.sql}"
            )
        database.execute(f"CREATE VIEW given AS {' UNION ALL '.join(selects)}")
        database.execute(
            "CREATE TABLE sources AS SELECT part, file, source, type, count(*) AS size FROM given GROUP BY ALL;"
            "CREATE TABLE targets AS SELECT part, target, status_code, status, any_value(size) AS size FROM given GROUP BY ALL"
        )
        self._kinds = {
            (part, cell): link_values.kind_of_type(cell) if self._has_types(part) else LINK
            for part, cell in database.sql("SELECT DISTINCT part, type FROM sources").fetchall()
        }

    def _has_types(self, part: int) -> bool:
        """In a table of the user's own, a column named Type may mean something else."""
        types = self._database.sql(f"SELECT DISTINCT type FROM sources WHERE part = {part} LIMIT 1000").fetchall()
        return (
            any(link_values.kind_of_type(cell) == LINK for (cell,) in types)
            or "link_path" in self._staged[part].columns
        )

    def origins(self, rules: UrlRules, root: str | None) -> Iterator[Address]:
        rows = self._database.sql("SELECT part, type, source FROM sources").fetchall()
        addresses = (cells.address(cell, rules, root) for part, kind, cell in rows if self._kinds[part, kind] == LINK)
        return (address for address in addresses if address and not address.static)

    def read(self, site: Site, schemas: dict[str, pa.Schema]) -> Iterator[dict[str, pa.Table]]:
        """The journal's link and resource rows, with no page split between two pieces."""
        self._resolve(site)
        self._account()
        self._read_statuses(site)
        self._read_page_facts(site)
        source = self._without_repeats(f"FROM sorted_out WHERE reason IS NULL AND kind NOT IN {_OF_THE_PAGE}")
        given = [role for role in _OF_THE_LINK if role in self.roles]
        columns = ", ".join(
            ("origin_id", "target_id", "kind", "part", "is_page", "is_internal", "is_static", "has_fragment", *given)
        )
        rows = self._database.sql(f"SELECT {columns} FROM ({source}) ORDER BY origin_id, part, row").to_arrow_reader(
            _CHUNK_ROWS
        )
        is_linked = np.zeros(len(site.urls), np.bool_)
        for chunk in one_ahead(whole_pages(rows)):
            tables = self._journal_rows(chunk, site, schemas)
            is_linked[tables["links"]["target_id"].filter(tables["links"]["qualifying"]).to_numpy()] = True
            yield tables
        site.found(np.flatnonzero(is_linked).tolist(), Source.LINK)

    def _resolve(self, site: Site) -> None:
        """Each spelling of a URL is looked at once, however many rows have it."""
        spellings = self._database.sql(
            "SELECT source FROM sources UNION SELECT target FROM targets ORDER BY 1"
        ).fetchall()
        rows = [
            (cell, site.id_of(address), address.is_page, address.internal, address.static, address.has_fragment)
            for (cell,) in spellings
            if (address := cells.address(cell, site.rules, site.root))
        ]
        names = ("cell", "id", "is_page", "is_internal", "is_static", "has_fragment")
        self._register("spellings", names, rows)
        self._register(
            "kinds",
            ("part", "type", "kind"),
            [(part, cell or "", kind or "") for (part, cell), kind in self._kinds.items()],
        )
        self._database.execute(f"""
            CREATE VIEW sorted_out AS
            SELECT
                given.*, kind, origin.id::INTEGER AS origin_id, other.id::INTEGER AS target_id,
                other.is_page, other.is_internal, other.is_static, other.has_fragment,
                CASE
                    WHEN origin.id IS NULL OR other.id IS NULL
                        THEN if(trim(concat(source, target, anchor)) = '', 'blank', 'whose source or target is not a web address')
                    WHEN kind = '' THEN 'of the type ' || coalesce(given.type, '(none)')
                    WHEN kind <> '{REDIRECT}' AND NOT origin.is_page THEN 'whose source is not a page of the site'
                END AS reason
            FROM given
            JOIN kinds ON kinds.part = given.part AND kinds.type = coalesce(given.type, '')
            LEFT JOIN spellings AS origin ON origin.cell = source
            LEFT JOIN spellings AS other ON other.cell = target
        """)

    def _register(self, name: str, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        if not rows:
            raise CrawlError(f"{self._staged[0].table.name} has no row with a web address.")
        self._database.from_arrow(pa.table(list(map(pa.array, zip(*rows, strict=True))), list(columns))).to_table(name)

    def _account(self) -> None:
        example = "min(if(origin_id IS NULL OR reason LIKE '%a page%', source, target)) FILTER (reason LIKE 'whose%')"
        counts = self._database.sql(
            f"SELECT part, kind, reason, count(*), {example} FROM sorted_out GROUP BY ALL ORDER BY 4 DESC, 3"
        )
        for part, kind, reason, count, cell in counts.fetchall():
            if reason:
                self._staged[part].leave_out(reason, cell, count)
            else:
                self._staged[part].used[_noun(kind)] += count
                self.kinds.add(kind)

    def _read_statuses(self, site: Site) -> None:
        found = self._database.sql(
            "SELECT id, part, status_code, status, size FROM targets JOIN spellings ON cell = target "
            # The shortest spelling has no tracking parameters, which some sites redirect away.
            "WHERE coalesce(status_code, status) IS NOT NULL ORDER BY length(target), status_code DESC"
        )
        for url_id, part, code, words, size in found.fetchall():
            read = self._staged[part].read
            if (code := read(cells.status_code, "status_code", code)) or words:
                size = read(cells.count, "size", size) if code else None
                if not {"status_code", "status"} & site.facts[url_id].keys():
                    site.learn(url_id, status_code=code, status=cells.text(words), transfer_size=size or None)

    def _read_page_facts(self, site: Site) -> None:
        if self.kinds & {REDIRECT, CANONICAL}:
            rows = (
                f"SELECT kind, origin_id, target_id FROM sorted_out WHERE reason IS NULL AND kind IN {_OF_THE_PAGE} "
                "ORDER BY length(source), part, row"
            )
            for kind, origin, target in self._database.sql(rows).fetchall():
                site.found([origin], Source.IMPORT)
                (site.redirects if kind == REDIRECT else site.names_canonical)(origin, target)

    def _without_repeats(self, rows: str) -> str:
        """A page can be in two files, or in one under two spellings. What they both say of it counts once."""
        self._database.execute(
            "CREATE TABLE repeated AS SELECT id FROM sources JOIN spellings ON cell = source "
            "GROUP BY id HAVING count(DISTINCT (file, source)) > 1"
        )
        if not self._database.sql("FROM repeated LIMIT 1").fetchall():
            return rows
        link = "origin_id, target_id, kind, anchor, position"
        self._database.execute(f"""
            CREATE TABLE repeats AS
            SELECT part, row, kind, source
            FROM (SELECT *, row_number() OVER (PARTITION BY {link}, file, source ORDER BY part, row) AS copy
                {rows} AND origin_id IN (FROM repeated))
            QUALIFY row_number() OVER (PARTITION BY {link}, copy ORDER BY length(source), part, row) > 1
        """)
        for part, kind, count, source in self._database.sql(
            "SELECT part, kind, count(*), min(source) FROM repeats GROUP BY ALL"
        ).fetchall():
            self._staged[part].used[_noun(kind)] -= count
            self._staged[part].leave_out("that another file, or another spelling of their page, has too", source, count)
        return f"FROM ({rows}) ANTI JOIN repeats USING (part, row)"

    def _journal_rows(self, chunk: pa.Table, site: Site, schemas: dict[str, pa.Schema]) -> dict[str, pa.Table]:
        is_link = pc.equal(chunk["kind"], pa.scalar(LINK))
        links, uses = chunk.filter(is_link), chunk.filter(pc.invert(is_link))
        origins = pc.unique(chunk["origin_id"]).to_numpy().tolist()
        site.found(origins, Source.IMPORT)
        for origin in origins:
            site.facts[origin]["parsed_html"] = True
        columns = self._link_columns(links)
        resources = {
            "origin_id": uses["origin_id"],
            "url_id": uses["target_id"],
            "kind": uses["kind"],
            "position": self._positions(uses),
        }
        return {
            "links": _table(columns, len(links), schemas["links"]),
            "resources": _table(resources, len(uses), schemas["resources"]),
        }

    def _link_columns(self, rows: pa.Table) -> dict[str, Any]:
        read, text, flag = partial(self._read, rows), pa.string(), pa.bool_()
        is_self = pc.equal(rows["origin_id"], rows["target_id"])
        is_jump = pc.or_(rows["has_fragment"], read("href", lambda cell: "#" in (cell or ""), flag).fill_null(False))
        qualifies = pc.invert(pc.or_(rows["is_static"], pc.and_(is_self, is_jump)))
        by_rel = [read("rel", partial(lambda n, cell: rel_flags(cell)[n], number), flag) for number in range(4)]
        by_rel[1] = pc.coalesce(read("nofollow", cells.boolean, flag), by_rel[1])
        unless_nofollow = pc.and_kleene(pc.invert(by_rel[1]), by_rel[0].fill_null(True))
        follow = pc.coalesce(read("follow", cells.boolean, flag), unless_nofollow)
        return {
            "origin_id": rows["origin_id"],
            "target_id": rows["target_id"],
            "anchor": pc.coalesce(read("anchor", cells.text, text), read("alt", cells.text, text)),
            "category": pc.if_else(
                is_self, "self_referencing", pc.if_else(rows["is_internal"], "internal", "external")
            ),
            "qualifying": pc.and_(
                pc.coalesce(read("qualifying", cells.boolean, flag), qualifies), pc.invert(rows["is_static"])
            ),
            "position": self._positions(rows),
            "block": pc.coalesce(read("block", cells.text, text), read("link_path", link_values.block, text)),
            "follow": follow.fill_null(True) if self.roles & {"follow", "nofollow"} else follow,
            **dict(zip(("nofollow", "sponsored", "ugc"), by_rel[1:], strict=True)),
            **{role: read(role, cells.text, text) for role in ("heading", "href", "target_attribute", "rel")},
            "made_by_script": pc.coalesce(
                read("made_by_script", cells.boolean, flag), read("link_origin", link_values.made_by_script, flag)
            ),
        }

    def _positions(self, rows: pa.Table) -> Any:
        positions = self._read(rows, "position", link_values.position, pa.string())
        self.positions += [
            name for name in pc.unique(positions).drop_null().to_pylist() if name not in (*POSITIONS, *self.positions)
        ]
        if len(self.positions) > _MAX_POSITIONS:
            raise CrawlError(
                f"The links have over {_MAX_POSITIONS} positions, so that column holds no zones. Rename it."
            )
        return positions

    def _read(self, rows: pa.Table, role: str, reader: Callable[[str | None], Any], kind: Any) -> Any:
        """Each different cell is read once."""
        if role not in self.roles:
            return pa.nulls(len(rows), kind)
        coded: Any = rows[role].combine_chunks().dictionary_encode(null_encoding="encode")
        distinct = coded.dictionary
        try:
            if reader is cells.text:
                is_odd = pc.invert(pc.match_substring_regex(distinct, cells.TIDY_TEXT).fill_null(True))
                tidied = pa.array(list(map(reader, distinct.filter(is_odd).to_pylist())), kind)
                return pc.replace_with_mask(distinct, is_odd, tidied).take(coded.indices)
            return pa.array(list(map(reader, distinct.to_pylist())), kind).take(coded.indices)
        except ValueError:
            for part, cell in zip(rows["part"].to_pylist(), rows[role].to_pylist(), strict=True):
                self._staged[part or 0].read(reader, role, cell)
            raise


def _noun(kind: str) -> str:
    return f"{kind}s" if kind in (LINK, REDIRECT, CANONICAL) else "resource uses"


def _table(columns: dict[str, Any], size: int, schema: pa.Schema) -> pa.Table:
    columns = columns | {"sequence": np.zeros(size, np.int64)}
    return pa.table([columns.get(field.name, pa.nulls(size, field.type)) for field in schema], schema=schema)
