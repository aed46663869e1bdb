"""Describes a crawl's stored fields to OQL."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from crawler.model import fields as stored
from crawler.store.folder import Manifest
from explorer.datasets import columns as derived
from explorer.datasets.oncrawl_names import json_names
from explorer.datasets.typed_urls import TypedUrls
from oql import ast
from oql.catalogue import KEY, Counter, Dataset, Field, Forwarding, Relation, Tally, Type
from oql.errors import either, quoted


class About(NamedTuple):
    label: str
    noun: str
    """What one row is."""
    columns: str
    opening: str = ""
    """The query that the explorer starts with."""


DATASETS = {
    "links": About("Links", "link", "origin target anchor position category follow target_status_code juice qualifying", "qualifying"),
    "pages": About("Pages", "page", "url status_code title depth inrank inlinks unique_inlinks outlinks external_outlinks indexable"),
    "external": About("External links", "external URL", "url url_host inlinks unique_inlinks depth status_code status content_type"),
    "resources": About("Resources", "resource use", "origin url kind element attribute position status_code transfer_size"),
    "what_if": About("What-if", "page", "url change pagerank_change inrank after.inrank depth after.depth inlinks after.inlinks status_code", "order by pagerank_change desc"),
    "page_changes": About("Page changes", "page", "url change changed_fields before.status_code after.status_code before.title after.title", "change != unchanged"),
    "link_changes": About("Link changes", "link change", "origin target change anchor before.anchor before.position after.position block"),
    "redirect_map": About("Redirect map", "old URL", "old_url verdict expected_url final_url status_code final_status_code hops"),
}  # fmt: skip
COMPARISONS = ("page_changes", "link_changes")
STORED_TABLES = (*stored.TABLES, *stored.LINK_TALLIES)
OTHER = "other"
"""The segment of the pages that match no rule."""

_TYPES = {
    "integer": Type.NUMBER,
    "decimal": Type.NUMBER,
    "boolean": Type.BOOLEAN,
    "enum": Type.ENUM,
    "time": Type.TIME,
}
_STATUS_CODES = ("status_code", "target_status_code", "final_redirect_status", "final_status_code")

QUALIFYING = ast.Flag(ast.Word("qualifying"))
"""The links that count in link metrics."""
_IS_EXTERNAL = ast.Test(ast.Word("category"), "=", (ast.Word("external"),))
_IS_INTERNAL = ast.Test(ast.Word("category"), "in", (ast.Word("internal"), ast.Word("self_referencing")))
_INTERNAL, _EXTERNAL = ast.And((QUALIFYING, _IS_INTERNAL)), ast.And((QUALIFYING, _IS_EXTERNAL))
_TALLIES = tuple(
    Tally(table, frozenset(columns), ("anchor", "target_id") if "anchor" in columns else None)
    for table, columns in stored.LINK_TALLIES.items()
)
_of_links = partial(Counter, "links", tallies=_TALLIES)
_INLINKS = {
    "inlinks": _of_links("target_id", QUALIFYING),
    "unique_inlinks": _of_links("target_id", QUALIFYING, distinct="origin_id"),
}
_OUTLINKS = {
    "outlinks": _of_links("origin_id", _INTERNAL, known_if="outlinks"),
    "unique_outlinks": _of_links("origin_id", _INTERNAL, "target_id", "outlinks"),
    "external_outlinks": _of_links("origin_id", _EXTERNAL, known_if="outlinks"),
    "unique_external_outlinks": _of_links("origin_id", _EXTERNAL, "target_id", "outlinks"),
}
_LEADS_AWAY = ast.Not(ast.Flag(ast.Word("leads_back")))
_ARRIVING = _of_links("target_id", ast.And((QUALIFYING, _LEADS_AWAY)), forwarding=Forwarding("urls", "landing_id"))
COUNTERS = {"pages": _INLINKS | _OUTLINKS | {"arriving_links": _ARRIVING}, "external": _INLINKS}


def datasets(
    manifest: Manifest | None = None, segments: Sequence[str] | None = (), before: Manifest | None = None
) -> dict[str, Dataset]:
    """Without a crawl's manifest, the fields that every crawl has. With None for `segments`, there is no such field."""
    manifest = manifest or Manifest("", [], {"tracking_parameters": (), "fields": {}})
    typed = TypedUrls(manifest)
    urls, pages = _fields(stored.URL_COLUMNS, typed), _page_fields(manifest)
    segment = [] if segments is None else [_segment(segments, typed)]
    known_for_all = {field.name for field in urls} - manifest.users_fields

    def end(name: str, label: str, meaning: str, fields: list[Field]) -> Iterator[Field]:
        """One end of a link: its URL as `name`, and its other fields as `name.F`."""
        key = f"{name}_id"
        for field in fields:
            table = "urls" if field.name in known_for_all else "segments" if field in segment else "pages"
            related = _prefixed(field, name, label, Relation(table, key))
            if field.name == "url":
                # Ids are in the order of their URLs.
                related = replace(related, sorts_as=key)
                yield replace(related, name=name, meaning=meaning)
            yield related

    origin = list(end("origin", "Origin", "The page that it is on.", pages + segment))
    ends = [*origin, *end("target", "Target", "The URL that it leads to.", pages + segment)]
    own = [*_sorted_by_key(pages), *(replace(field, relation=Relation("segments", KEY)) for field in segment)]
    links = _with_zones(_fields(stored.LINK_COLUMNS, typed), manifest, before or manifest)
    by_dataset = {
        "links": [*ends, *links],
        "pages": own,
        "external": _sorted_by_key(_fields(stored.EXTERNAL_COLUMNS, typed)),
        "resources": [
            *origin,
            *end("url", "Resource", "The file's URL.", urls),
            *_with_zones(_fields(stored.RESOURCE_COLUMNS, typed), manifest),
        ],
        "what_if": [
            *_fields(derived.WHAT_IF_COLUMNS, typed),
            *own,
            *(_prefixed(field, "after", "After") for field in pages if field.name in derived.RECOMPUTED),
        ],
        "page_changes": [
            *_sorted_by_key(_fields(derived.PAGE_CHANGE_COLUMNS, typed)),
            *(
                _prefixed(field, "before", "Before", Relation("before_pages", "before_id"))
                for field in _page_fields(before or manifest)
            ),
            *(_prefixed(field, "after", "After", Relation("pages", "after_id")) for field in pages),
            *(_prefixed(field, "after", "After", Relation("segments", "after_id")) for field in segment),
        ],
        "link_changes": _link_changes(ends, links, typed),
        "redirect_map": _fields(stored.REDIRECT_MAP_COLUMNS, typed),
    }
    return {
        name: Dataset(
            name,
            {field.name: field for field in fields},
            tuple(DATASETS[name].columns.split()),
            COUNTERS.get(name, {}),
            json_names(name, (field.name for field in fields)),
            _TALLIES if name == "links" else (),
        )
        for name, fields in by_dataset.items()
    }


def is_own_field(dataset: Dataset, field: Field) -> bool:
    """For lists of fields, which give each page field once."""
    if dataset.name == "what_if":
        return field.name.startswith("after.") or field.name in (column.name for column in derived.WHAT_IF_COLUMNS)
    return "." not in field.name or field.relation is None


def url_dataset(manifest: Manifest) -> Dataset:
    """Every URL of a crawl. The explorer looks things up in it, and typed queries can't name it."""
    fields = _sorted_by_key(_fields(stored.URL_COLUMNS, TypedUrls(manifest)))
    return Dataset("urls", {field.name: field for field in fields}, ("url",), {}, {})


def _fields(columns: Iterable[stored.Column], typed: TypedUrls) -> list[Field]:
    parts = {"urlpath": typed.path, "url_first_path": typed.first_path, "querystring_key": typed.parameter}
    return [
        Field(
            column.name,
            _TYPES.get(column.kind, Type.TEXT),
            column.name,
            column.label,
            column.meaning,
            tuple(map(str, column.values)),
            column.is_list,
            is_integer=column.kind == "integer",
            role=_role(column),
            percent_encoded=column.kind in ("url", "url_part"),
            spellings=typed.url if column.kind == "url" else parts.get(column.name),
        )
        for column in columns
    ]


def _role(column: stored.Column) -> str:
    """How the explorer shows the values."""
    if column.name in _STATUS_CODES:
        return "status"
    if column.kind == "enum":
        return {"change": "outcome", "verdict": "outcome", "position": "zone"}.get(column.name, "")
    return "url" if column.kind == "url" else ""


def _page_fields(manifest: Manifest) -> list[Field]:
    own = stored.custom_columns(manifest.settings["fields"]) + stored.data_columns(manifest.data_fields)
    return _fields(stored.table_columns("pages", manifest.users_fields) + own, TypedUrls(manifest))


def _with_zones(fields: list[Field], *manifests: Manifest) -> list[Field]:
    """An import can have zones of its own."""
    more = dict.fromkeys(zone for manifest in manifests for zone in manifest.positions)
    return [replace(field, values=(*field.values, *more)) if field.role == "zone" else field for field in fields]


def _prefixed(field: Field, prefix: str, label: str, relation: Relation | None = None) -> Field:
    """The field of another table's row, or with no relation, one of our own columns that has the prefix too."""
    name = f"{prefix}.{field.name}"
    column = field.column if relation else name
    return replace(field, name=name, column=column, label=f"{label}: {field.label}", relation=relation)


def _segment(names: Sequence[str], typed: TypedUrls) -> Field:
    known = {name.casefold(): name for name in (OTHER, *names)}

    def spellings(text: str, whole: bool) -> tuple[str, ...]:
        if whole and text.strip().casefold() not in known:
            raise ValueError(f"There is no segment named {quoted(text)}. Choose {either([*names[:20], OTHER])}.")
        return (known[text.strip().casefold()] if whole else text,)

    return replace(_fields([derived.SEGMENT], typed)[0], spellings=spellings if names else typed.first_path)


def _link_changes(ends: list[Field], links: list[Field], typed: TypedUrls) -> list[Field]:
    """An end's URL may be one that only the earlier crawl knows. Its other fields are the later crawl's."""

    def in_either(end: Field) -> Field:
        key = f"{end.name}_key"
        return replace(end, relation=Relation("compared_urls", key), sorts_as=key)

    compared = [field for field in links if field.name in derived.COMPARED_ON_LINKS]
    return [
        *(field if "." in field.name else in_either(field) for field in ends if not field.name.endswith(".url")),
        *_fields([derived.LINK_CHANGE], typed),
        *compared,
        *(_prefixed(field, side.lower(), side) for side in ("Before", "After") for field in compared),
    ]


def _sorted_by_key(fields: list[Field]) -> list[Field]:
    return [replace(field, sorts_as=KEY) if field.name == "url" else field for field in fields]
