"""Describes a crawl's stored fields to OQL."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from crawler.store import fields as stored
from crawler.store.folder import Manifest
from crawler.urls import UrlRules
from explorer.oncrawl_names import json_names
from oql import ast
from oql.catalogue import KEY, Counter, Dataset, Field, Forwarding, Relation, Type

DATASET_LABELS = {"links": "Links", "pages": "Pages", "external": "External links", "resources": "Resources"}
ROW_NOUNS = {"links": "link", "pages": "page", "external": "external URL", "resources": "resource use"}
TABLES = ("urls", *DATASET_LABELS)

_TYPES = {
    "integer": Type.NUMBER,
    "decimal": Type.NUMBER,
    "boolean": Type.BOOLEAN,
    "enum": Type.ENUM,
    "time": Type.TIME,
}
_DEFAULT_SELECT = {
    "links": "origin target anchor position category follow target_status_code juice",
    "pages": "url status_code title depth inrank inlinks unique_inlinks outlinks external_outlinks indexable",
    "external": "url url_host inlinks unique_inlinks depth status_code status content_type",
    "resources": "origin url kind element attribute position status_code transfer_size",
}
_STATUS_CODES = ("status_code", "target_status_code", "final_redirect_status")

QUALIFYING = ast.Flag(ast.Word("qualifying"))
"""The links that count in link metrics."""
_IS_EXTERNAL = ast.Test(ast.Word("category"), "=", (ast.Word("external"),))
_IS_INTERNAL = ast.Test(ast.Word("category"), "in", (ast.Word("internal"), ast.Word("self_referencing")))
_INTERNAL, _EXTERNAL = ast.And((QUALIFYING, _IS_INTERNAL)), ast.And((QUALIFYING, _IS_EXTERNAL))
_INLINKS = {
    "inlinks": Counter("links", "target_id", QUALIFYING),
    "unique_inlinks": Counter("links", "target_id", QUALIFYING, distinct="origin_id"),
}
_OUTLINKS = {
    "outlinks": Counter("links", "origin_id", _INTERNAL, known_if="outlinks"),
    "unique_outlinks": Counter("links", "origin_id", _INTERNAL, "target_id", "outlinks"),
    "external_outlinks": Counter("links", "origin_id", _EXTERNAL, known_if="outlinks"),
    "unique_external_outlinks": Counter("links", "origin_id", _EXTERNAL, "target_id", "outlinks"),
}
_ARRIVING = Counter("links", "target_id", QUALIFYING, forwarding=Forwarding("urls", "landing_id", "origin_id"))
COUNTERS = {"pages": _INLINKS | _OUTLINKS | {"arriving_links": _ARRIVING}, "external": _INLINKS}
_SCHEMES = ("https://", "http://")
_ANY_ROOT = "https://host.invalid/"


def datasets(manifest: Manifest | None = None) -> dict[str, Dataset]:
    """Without a crawl's manifest, the fields that every crawl has."""
    manifest = manifest or Manifest("", [], {"tracking_parameters": (), "fields": {}})
    typed = _TypedUrls(manifest)
    urls = _fields(stored.URL_COLUMNS, typed)
    pages = _fields(stored.PAGE_COLUMNS + stored.custom_columns(manifest.settings["fields"]), typed)
    origin = list(_end("origin", "Origin", "The page that it is on.", urls, pages))
    by_dataset = {
        "links": [
            *origin,
            *_end("target", "Target", "The URL that it leads to.", urls, pages),
            *_fields(stored.LINK_COLUMNS, typed),
        ],
        "pages": _sorted_by_key(pages),
        "external": _sorted_by_key(_fields(stored.EXTERNAL_COLUMNS, typed)),
        "resources": [
            *origin,
            *_end("url", "Resource", "The file's URL.", urls, urls),
            *_fields(stored.RESOURCE_COLUMNS, typed),
        ],
    }
    return {
        name: Dataset(
            name,
            {field.name: field for field in fields},
            tuple(_DEFAULT_SELECT[name].split()),
            COUNTERS.get(name, {}),
            json_names(name, (field.name for field in fields)),
        )
        for name, fields in by_dataset.items()
    }


def url_dataset(manifest: Manifest) -> Dataset:
    """Every URL of a crawl. The explorer looks things up in it, and typed queries can't name it."""
    fields = _sorted_by_key(_fields(stored.URL_COLUMNS, _TypedUrls(manifest)))
    return Dataset("urls", {field.name: field for field in fields}, ("url",), {}, {})


class _TypedUrls:
    """The stored forms of what people type for a URL or a part of one."""

    def __init__(self, manifest: Manifest) -> None:
        self._rules = UrlRules(manifest.hosts, manifest.settings["tracking_parameters"])
        self._roots = [scheme + host for host in manifest.hosts for scheme in _SCHEMES]

    def url(self, text: str, whole: bool) -> tuple[str, ...]:
        text = text.strip()
        is_path = text.startswith("/") and not text.startswith("//")
        if not whole:
            if not (is_path or any(scheme.startswith(text.lower()[: len(scheme)]) for scheme in _SCHEMES)):
                raise ValueError('No URL starts like this. Start it with "https://" or "/", or use contains.')
            return tuple(root + text for root in self._roots) if is_path else (text,)
        if is_path:
            return tuple(root + self._normal_path(text) for root in self._roots)
        address = self._rules.try_resolve(text, _ANY_ROOT) if text.lower().startswith(_SCHEMES) else None
        if address is None:
            raise ValueError('This is not a whole URL. Start it with "https://" or "/", or use contains.')
        return (address.identity,)

    def path(self, text: str, whole: bool) -> tuple[str, ...]:
        if not text.startswith("/"):
            raise ValueError('A path starts with "/". Add that, or use contains.')
        if whole and "?" in text:
            raise ValueError("A path has no query. Test the url field for that.")
        return (self._normal_path(text) if whole else text,)

    def _normal_path(self, text: str) -> str:
        return self._rules.parse_typed(_ANY_ROOT + text[1:]).identity.removeprefix(_ANY_ROOT[:-1])

    def first_path(self, text: str, whole: bool) -> tuple[str, ...]:
        """People write a directory as /blog/ too."""
        return self.path(text.rstrip("/") or "/" if whole else text, whole)

    def parameter(self, text: str, whole: bool) -> tuple[str, ...]:
        address = UrlRules(tracking=()).parse_typed(f"{_ANY_ROOT}?{text}")
        return (address.identity.partition("?")[2] if whole else text,)


def _fields(columns: Iterable[stored.Column], typed: _TypedUrls) -> list[Field]:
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
    return "zone" if column.name == "position" else "url" if column.kind == "url" else ""


def _end(name: str, label: str, meaning: str, urls: list[Field], pages: list[Field]) -> Iterator[Field]:
    """One end of a link: its URL as `name`, and its other fields as `name.F`."""
    key = f"{name}_id"
    known_for_all = {field.name for field in urls}
    for field in pages:
        relation = Relation("urls" if field.name in known_for_all else "pages", key)
        related = replace(field, name=f"{name}.{field.name}", label=f"{label}: {field.label}", relation=relation)
        if field.name == "url":
            # Ids are in the order of their URLs.
            related = replace(related, sorts_as=key)
            yield replace(related, name=name, meaning=meaning)
        yield related


def _sorted_by_key(fields: list[Field]) -> list[Field]:
    return [replace(field, sorts_as=KEY) if field.name == "url" else field for field in fields]
