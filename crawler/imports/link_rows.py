"""Turns the cells of link tables into the journal's link and resource rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawler.base.errors import CrawlError
from crawler.extract.tags import rel_flags
from crawler.imports import cells, link_values
from crawler.imports.link_values import LINK
from crawler.imports.staged import Staged
from crawler.model.fields import POSITIONS

TRAITS = (
    "position", "follow", "nofollow", "rel", "target_attribute", "link_path", "link_origin", "qualifying", "block",
    "made_by_script",
)  # fmt: skip
"""The roles whose cells come in few combinations. Each is read once, and a row carries only its number."""
WORDING = ("anchor", "alt", "heading", "href")
_CATEGORIES = pa.array(["external", "internal", "self_referencing"])
_MAX_POSITIONS = 100


class LinkRows:
    def __init__(self, staged: Sequence[Staged], traits: Iterable[pa.RecordBatch]) -> None:
        """`traits` has each combination, in the order of their numbers."""
        self._staged = staged
        self.positions: list[str] = []
        """The zones that are not ours."""
        self._traits = pa.concat_tables([self._read_traits(pa.table(batch)) for batch in traits]).combine_chunks()

    def tables(self, chunk: pa.Table, schemas: dict[str, pa.Schema]) -> dict[str, pa.Table]:
        is_link = self._traits["is_link"].take(chunk["traits"])
        links, uses = chunk.filter(is_link), chunk.filter(pc.invert(is_link))
        resources = self._traits_of(uses) | {"origin_id": uses["origin_id"], "url_id": uses["target_id"]}
        return {
            "links": _table(self._link_columns(links), len(links), schemas["links"]),
            "resources": _table(resources, len(uses), schemas["resources"]),
        }

    def _traits_of(self, rows: pa.Table) -> dict[str, Any]:
        return dict(zip(self._traits.column_names, self._traits.take(rows["traits"]).columns, strict=True))

    def _read_traits(self, rows: pa.Table) -> pa.Table:
        read, text, flag = partial(self._read, rows), pa.string(), pa.bool_()
        by_rel = [read("rel", partial(lambda n, cell: rel_flags(cell)[n], number), flag) for number in range(4)]
        by_rel[1] = pc.coalesce(read("nofollow", cells.boolean, flag), by_rel[1])
        unless_nofollow = pc.and_kleene(pc.invert(by_rel[1]), by_rel[0].fill_null(True))
        follow = pc.coalesce(read("follow", cells.boolean, flag), unless_nofollow)
        texts = {
            "kind": rows["kind"],
            "position": self._positions(rows),
            "block": pc.coalesce(read("block", cells.text, text), read("link_path", link_values.block, text)),
            **{role: read(role, cells.text, text) for role in ("target_attribute", "rel")},
        }
        flags = {
            "is_link": pc.equal(rows["kind"], pa.scalar(LINK)),
            "qualifying": read("qualifying", cells.boolean, flag),
            "follow": follow.fill_null(True) if {"follow", "nofollow"} & set(rows.column_names) else follow,
            **dict(zip(("nofollow", "sponsored", "ugc"), by_rel[1:], strict=True)),
            "made_by_script": pc.coalesce(
                read("made_by_script", cells.boolean, flag), read("link_origin", link_values.made_by_script, flag)
            ),
        }
        return pa.table({name: values.dictionary_encode() for name, values in texts.items()} | flags)

    def _link_columns(self, rows: pa.Table) -> dict[str, Any]:
        read, traits = partial(self._read, rows, reader=cells.text, kind=pa.string()), self._traits_of(rows)
        is_self, href = pc.equal(rows["origin_id"], rows["target_id"]), read("href")
        is_jump = pc.or_kleene(rows["has_fragment"], pc.match_substring(href, "#")).fill_null(False)
        qualifies = pc.coalesce(traits["qualifying"], pc.invert(pc.and_(is_self, is_jump)))
        categories = np.where(is_self.to_numpy(), 2, rows["is_internal"].to_numpy()).astype(np.int8)
        return traits | {
            "origin_id": rows["origin_id"],
            "target_id": rows["target_id"],
            "anchor": pc.coalesce(read("anchor"), read("alt")),
            "category": pa.DictionaryArray.from_arrays(categories, _CATEGORIES),
            "qualifying": pc.and_(qualifies, pc.invert(rows["is_static"])),
            "has_fragment": is_jump,
            "heading": read("heading"),
            "href": href,
        }

    def _positions(self, rows: pa.Table) -> Any:
        positions = self._read(rows, "position", link_values.position, pa.string())
        self.positions = sorted({*self.positions, *pc.unique(positions).drop_null().to_pylist()} - {*POSITIONS})
        if len(self.positions) > _MAX_POSITIONS:
            raise CrawlError(
                f"The links have over {_MAX_POSITIONS} positions, so that column holds no zones. Rename it."
            )
        return positions

    def _read(self, rows: pa.Table, role: str, reader: Callable[[str | None], Any], kind: Any) -> Any:
        """Each different cell is read once."""
        if role not in rows.column_names:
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


def _table(columns: dict[str, Any], size: int, schema: pa.Schema) -> pa.Table:
    columns = columns | {"sequence": np.zeros(size, np.int64)}
    return pa.table({field.name: columns.get(field.name, pa.nulls(size, field.type)) for field in schema})
