"""What Oncrawl calls our fields. The names come from public clients of its API."""

from collections.abc import Iterable

from crawler.model.fields import RESERVED_NAMES
from oql.catalogue import JsonName

_URL_PARTS = {
    "url_host": "host",
    "urlpath": "path",
    "url_first_path": "first_path",
    "url_ext": "ext",
    "url_has_params": "has_params",
    "querystring_key": "querystring_key",
}
_LINKS = {
    **{name: name for name in ("origin", "target", "anchor", "juice", "follow")},
    **{f"{end}.{ours}": f"{end}_{theirs}" for end in ("origin", "target") for ours, theirs in _URL_PARTS.items()},
    "origin.url": "origin",
    "target.url": "target",
    "position": "origin_position",
    "category": "intern",
    "target.status_code": "target_status",
    "target_status_code": "target_status",
    "target.status_code_range": "target_status_range",
    "target.fetched": "target_fetched",
}
_OURS_ALONE = (
    "unique_inlinks", "unique_outlinks", "unique_external_outlinks", "a_tags", "malformed_hrefs", "orphan",
    "pagerank", "rendered", "status", "fetch_status", "landing_url", "replacement_url",
)  # fmt: skip
_PAGES = {name: name for name in sorted(RESERVED_NAMES) if name not in _OURS_ALONE} | {
    "inlinks": "nb_inlinks",
    "outlinks": "internal_outlinks",
}


def json_names(dataset: str, fields: Iterable[str]) -> dict[str, JsonName]:
    theirs = {"links": _LINKS, "pages": _PAGES}.get(dataset, {})
    return {
        name: JsonName(
            theirs.get(name, name),
            # Their start page has depth 1, and ours 0.
            offset=1 if name.rpartition(".")[2] == "depth" else 0,
            booleans=("no", "yes") if name == "follow" else (False, True),
            is_theirs=name in theirs,
        )
        for name in fields
    }
