"""The dataset `links`, and the functions that count a URL's links."""

from dataclasses import replace
from functools import partial

from crawler.model.fields import LINK_COLUMNS, LINK_TALLIES
from explorer.datasets.anchors import ANCHOR_COLUMNS, ANCHORS
from explorer.datasets.description import SEGMENT_FACETS, Description, FacetField
from explorer.datasets.destinations import DESTINATION_COLUMNS, DESTINATIONS
from explorer.datasets.field_maker import FieldMaker
from oql import ast
from oql.catalogue import Counter, Field, Forwarding, Relation, Tally

QUALIFYING = ast.Flag(ast.Word("qualifying"))
"""These are the links that count in link metrics."""
_IS_EXTERNAL = ast.Test(ast.Word("category"), "=", (ast.Word("external"),))
_IS_INTERNAL = ast.Test(ast.Word("category"), "in", (ast.Word("internal"), ast.Word("self_referencing")))
_INTERNAL, _EXTERNAL = ast.And((QUALIFYING, _IS_INTERNAL)), ast.And((QUALIFYING, _IS_EXTERNAL))
_TALLIES = tuple(
    Tally(table, frozenset(columns), ("anchor", "target_id") if "anchor" in columns else None)
    for table, columns in LINK_TALLIES.items()
)
_of_links = partial(Counter, "links", tallies=_TALLIES)
INLINK_COUNTERS = {
    "inlinks": _of_links("target_id", QUALIFYING),
    "unique_inlinks": _of_links("target_id", QUALIFYING, distinct="origin_id"),
}
_OUTLINK_COUNTERS = {
    "outlinks": _of_links("origin_id", _INTERNAL, known_if="outlinks"),
    "unique_outlinks": _of_links("origin_id", _INTERNAL, "target_id", "outlinks"),
    "external_outlinks": _of_links("origin_id", _EXTERNAL, known_if="outlinks"),
    "unique_external_outlinks": _of_links("origin_id", _EXTERNAL, "target_id", "outlinks"),
}
_LEADS_AWAY = ast.Not(ast.Flag(ast.Word("leads_back")))
_ARRIVING = _of_links("target_id", ast.And((QUALIFYING, _LEADS_AWAY)), forwarding=Forwarding("urls", "landing_id"))
LINK_COUNTERS = INLINK_COUNTERS | _OUTLINK_COUNTERS | {"arriving_links": _ARRIVING}

# The names come from public clients of Oncrawl's API.
_URL_PARTS = {
    "url_host": "host",
    "urlpath": "path",
    "url_first_path": "first_path",
    "url_ext": "ext",
    "url_has_params": "has_params",
    "querystring_key": "querystring_key",
}
_ONCRAWL_NAMES = {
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


def _fields(make: FieldMaker) -> list[Field]:
    related = (
        (ANCHOR_COLUMNS, Relation(ANCHORS, "anchor")),
        (DESTINATION_COLUMNS, Relation(DESTINATIONS, "target_id")),
    )
    derived = (replace(field, relation=relation) for columns, relation in related for field in make.of(columns))
    return [*make.origin, *make.target, *make.of(LINK_COLUMNS), *make.outcome("target_id"), *derived]


LINKS = Description(
    name="links",
    label="Links",
    noun="link",
    about="One row for each link on a page. `origin.F` and `target.F` are any page field F of that end. "
    "For an external target or a static file, those up to `is_redirect_loop` have values. "
    "`broken` and `final_status` are about the target.",
    fields=_fields,
    columns="origin target anchor position category follow target_status_code juice qualifying",
    example='position = main and target.status_code >= 400 and anchor icontains "guide"',
    # The filter is visible, and makes the counts those of the link metrics.
    opening="qualifying",
    facets=(
        FacetField("position", "Link position"),
        FacetField("category", "Category"),
        FacetField("follow", "Follow", "Unknown"),
        FacetField("target_status_code", "Target status", "No status"),
        FacetField("sitewide", "Sitewide", "Unknown"),
        FacetField("qualifying", "Counts in link metrics", "Unknown"),
        *SEGMENT_FACETS,
    ),
    oncrawl_names=_ONCRAWL_NAMES,
    tallies=_TALLIES,
    is_made_of_links=True,
    subject="target.",
)
