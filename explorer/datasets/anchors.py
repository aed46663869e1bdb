"""What each different anchor of a crawl says. It follows from the stored anchors, so every crawl has it."""

from crawler.model.fields import Column
from crawler.model.vague_anchors import AnchorKind, anchor_kind_sql
from oql.statements import Statement

ANCHORS = "anchors"
ANCHOR_COLUMNS = (
    Column("anchor_words", "text", "Anchor words", "The anchor in lower case, without the quotes, arrows and punctuation around it."),
    Column(
        "anchor_kind",
        "enum",
        "Anchor kind",
        '`generic` for words such as "click here" or "read more", in many languages. `label` for those that name a '
        'control or a usual part of a site, such as "Next", "2", "Overview" or "English". Else `descriptive`.',
        tuple(AnchorKind),
    ),
    # A filter on this leaves few links to group, where grouping all of them can run out of memory.
    Column("anchor_is_shared", "boolean", "Anchor is shared", "Whether links with these words lead to more than one URL."),
)  # fmt: skip
# Signs that belong to a name stay, as in C++, C#, .htaccess, --force and open().
_AROUND = r"""\s"''*,:;!?¿¡…·•|<>。、，：！？\p{Pi}\p{Pf}\p{So}\x{2190}-\x{21FF}\x{2013}\x{2014}\x{FE0F}「」『』"""
ANCHOR_ROWS = Statement(
    rf"""SELECT anchor AS id,
  nullif(regexp_replace(lower(nfc_normalize(anchor)), '^[{_AROUND}]+|[.{_AROUND}]+$', '', 'g'), '') AS anchor_words,
  {anchor_kind_sql("anchor")} AS anchor_kind,
  min(first_id) OVER (PARTITION BY anchor_words) < max(last_id) OVER (PARTITION BY anchor_words) AS anchor_is_shared
FROM (
  SELECT anchor, min(target_id) AS first_id, max(target_id) AS last_id
  FROM "links_by_anchor" WHERE anchor IS NOT NULL GROUP BY anchor
)""",
    [],
    frozenset(["links_by_anchor"]),
)
