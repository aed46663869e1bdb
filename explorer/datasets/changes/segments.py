"""The segments of a comparison's pages. A page that only the earlier crawl has is in the segment that it had there."""

from dataclasses import replace
from typing import TYPE_CHECKING

from explorer.datasets.field_maker import prefixed
from explorer.engine.pieces import arrow_batches
from oql.catalogue import KEY, Field, Relation
from oql.statements import Statement

if TYPE_CHECKING:
    from explorer.datasets.session import Session
    from explorer.engine.runner import Step

COMPARED_SEGMENTS = "compared_segments"
_TABLE = f"""
CREATE OR REPLACE TABLE {COMPARED_SEGMENTS} AS
SELECT keys.id, coalesce(later.segment, earlier.segment) AS segment, earlier.segment AS "before.segment"
FROM compared_urls AS keys
LEFT JOIN segments AS later ON later.id = after_id
LEFT JOIN earlier_segments AS earlier ON earlier.id = before_id
"""


def in_either_crawl(segment: Field, key: str = KEY) -> Field:
    return replace(segment, relation=Relation(COMPARED_SEGMENTS, key))


def in_earlier_crawl(segment: Field) -> Field:
    return in_either_crawl(prefixed(segment, "before", "Before"))


def build_compared_segments(session: "Session", step: "Step") -> None:
    import pyarrow as pa

    for table in ("page_changes", "segments"):
        session.compute(table, step)
    rows = Statement("FROM segments", [], frozenset(["segments"]))
    earlier = pa.Table.from_batches(list(session.on_earlier_crawl().stream(rows, arrow_batches)))
    with session.cursor() as cursor:
        cursor.register("earlier_segments", earlier)
        cursor.execute(_TABLE)
