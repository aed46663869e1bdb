"""The fields that no crawl stores."""

from crawler.model.fields import PAGE_COLUMNS, Column

# fmt: off
SEGMENT = Column("segment", "text", "Segment", "The first of the site's segments that the page matches, else `other`. With none defined, its first directory, or `/` outside any.")

_INRANK_CHANGE = Column("inrank_change", "decimal", "Inrank change", "The difference in `inrank_decimal`.")

WHAT_IF_COLUMNS = (
    Column("change", "enum", "Change", "Whether its share of the PageRank moves by 0.1% or more, or it loses its depth or is no longer found.", ("winner", "loser", "unchanged", "unreachable")),
    Column("pagerank_change", "decimal", "PageRank change (%)", "That of its share of the site's PageRank, in percent of its share now."),
    _INRANK_CHANGE,
    Column("depth_change", "integer", "Depth change", "Negative for a page that comes closer to the start."),
    Column("discovered", "boolean", "Still found", "Whether a crawl would still find it, by links, redirects, canonicals or sitemaps."),
)
RECOMPUTED = ("inlinks", "depth", "pagerank", "inrank", "inrank_decimal")

COMPARED = (
    "status_code", "redirect_location", "content_type", "indexable", "robots_txt_denied", "meta_robots", "rel_canonical",
    "title", "meta_description", "h1", "language",
)
"""The fields that make a page count as changed, beside custom ones."""
PAGE_CHANGE_COLUMNS = (
    PAGE_COLUMNS[0],
    Column("change", "enum", "Change", "`unknown` where one of the crawls did not get far enough to tell.", ("added", "removed", "changed", "unchanged", "unknown")),
    Column("changed_fields", "text", "Changed fields", "The fields that make it count as changed.", is_list=True),
    _INRANK_CHANGE,
)
LINK_CHANGE = Column("change", "enum", "Change", "`moved` to another zone, or `edited` in its anchor or follow.", ("added", "removed", "moved", "edited"))
COMPARED_ON_LINKS = ("position", "anchor", "follow", "block")
# fmt: on
