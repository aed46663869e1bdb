"""The dataset `suggestions_made`: an earlier crawl's suggestions, and whether the later crawl has each link."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crawler.base.errors import CrawlError
from crawler.model.destinations import DESTINATION_IDS
from crawler.model.fields import LINK_COLUMNS, Column
from explorer.datasets.changes.baseline import BEFORE, HOSTS, Baseline, premise
from explorer.datasets.changes.links import compared_ends
from explorer.datasets.changes.pages import PAGE_CHANGES
from explorer.datasets.description import Description, FacetField
from explorer.datasets.doubts import Doubt, Reason, Where
from explorer.datasets.field_maker import FieldMaker, prefixed
from explorer.datasets.suggestions import found
from explorer.datasets.suggestions.keywords import KEYWORDS
from explorer.datasets.suggestions.pairs import TICKS
from oql.catalogue import Field
from oql.plan import Comparison, compared_fields

if TYPE_CHECKING:
    from explorer.datasets.session import Session
    from explorer.engine.runner import Step

_VERDICT = Column(
    "verdict",
    "enum",
    "Verdict",
    "`made` if the origin now links to the target, also through redirects or a canonical. "
    "`unknown` if the later crawl did not read the origin whole, or lacks the target.",
    ("made", "not_made", "unknown"),
)
_OF_THE_LINK = ("anchor", "position", "follow")
# The sentences stay in their file, and only the verdicts are held in memory.
_TABLE = """
CREATE OR REPLACE VIEW earlier_suggestions AS {rows};
CREATE OR REPLACE TABLE suggestion_verdicts AS
WITH leads AS MATERIALIZED {destinations},
ends AS MATERIALIZED (
    SELECT
        url_keys.id AS before_id, key, destination_id,
        coalesce(parsed_html AND coalesce(fetch_status, 'ok') = 'ok', false) AS is_read
    FROM url_keys JOIN compared_urls ON compared_urls.id = key
    LEFT JOIN leads ON leads.id = after_id LEFT JOIN pages ON pages.id = destination_id
    WHERE NOT is_after
),
pairs AS MATERIALIZED (
    SELECT
        id, origin.key AS origin_key, target.key AS target_key,
        origin.destination_id AS origin_id, target.destination_id AS target_id, origin.is_read
    FROM earlier_suggestions AS earlier
    JOIN ends AS origin ON origin.before_id = earlier.origin_id JOIN ends AS target ON target.before_id = earlier.target_id
),
-- Of several links, the first one in the content is the one that was meant.
made AS (
    SELECT pairs.id, arg_min(struct_pack(anchor, position, follow), (position IS DISTINCT FROM 'main', links.id)) AS link
    FROM links JOIN leads ON leads.id = links.target_id
    JOIN pairs ON pairs.origin_id = links.origin_id AND pairs.target_id = destination_id
    WHERE pairs.origin_id <> pairs.target_id
    GROUP BY pairs.id
)
SELECT
    pairs.* EXCLUDE (is_read),
    CASE WHEN made.id IS NOT NULL THEN 'made' WHEN is_read AND target_id IS NOT NULL THEN 'not_made' ELSE 'unknown' END AS verdict,
    link.anchor AS "after.anchor", link.position AS "after.position", link.follow AS "after.follow"
FROM pairs LEFT JOIN made USING (id)
ORDER BY id;
CREATE OR REPLACE VIEW suggestions_made AS
FROM suggestion_verdicts JOIN (SELECT * EXCLUDE (origin_id, target_id) FROM earlier_suggestions) USING (id);
"""


def _fields(make: FieldMaker) -> list[Field]:
    of_link = make.of(column for column in LINK_COLUMNS if column.name in _OF_THE_LINK)
    after = (prefixed(field, "after", "After") for field in of_link)
    return [*compared_ends(make), *make.of((_VERDICT, *found.COLUMNS)), *after]


def _build(session: "Session", step: "Step") -> None:
    Baseline.of(session)
    if "inlinks" in session.crawl.manifest.unmeasured:
        raise CrawlError(f"{session.crawl.path.name} is an import with no links, so it can't show which were made.")
    rows = found.rows_on(session.on_earlier_crawl(), session, step)
    session.compute(PAGE_CHANGES.name, step)
    step("Looking for the links", 0)
    session.execute(_TABLE.format(rows=rows, destinations=DESTINATION_IDS))


def _notices(session: "Session") -> Iterator[str | None]:
    yield from Baseline.of(session).notices("links", _OF_THE_LINK)
    yield from found.notices_on(session.on_earlier_crawl(), session)


def _doubts(test: Comparison, where: Where) -> Iterator[Doubt]:
    if any(field.name == _VERDICT.name for field in compared_fields(test)) and "unknown" not in test.operands:
        rows = where("verdict = unknown")
        yield Doubt(Reason("the later crawl did not read their pages", prevents_pass=True), rows, rows)


SUGGESTIONS_MADE = Description(
    name="suggestions_made",
    label="Suggestions made",
    noun="suggestion",
    about="One row for each suggestion of an earlier crawl, with [whether it was made](suggestions.md#which-were-made). "
    "`origin.F` and `target.F` are from the later crawl, and `after.F` is about the link that it has.",
    fields=_fields,
    columns="origin context target verdict after.anchor",
    example="ticked and verdict = not_made",
    opening="order by verdict, relevance desc",
    facets=(FacetField("verdict", "Verdict"), *found.FACETS),
    outcome="verdict",
    placeholders=found.NO_SENTENCE,
    row_fields=found.ROW_FIELDS,
    build=_build,
    is_slow=True,
    parameters=(BEFORE, HOSTS, KEYWORDS, TICKS),
    check_parameters=found.check_parameters,
    premise=premise,
    notices=_notices,
    doubts=_doubts,
)
