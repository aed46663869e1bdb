"""The dataset `redirect_map`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crawler.model.fields import REDIRECT_MAP_COLUMNS
from explorer.datasets.description import Description, FacetField
from explorer.datasets.doubts import Doubt, Reason, Where
from oql.plan import Comparison, compared_fields

if TYPE_CHECKING:
    from explorer.datasets.session import Session


def _absence(session: "Session") -> str | None:
    return None if session.crawl.summary.rows[REDIRECT_MAP.name] else "This crawl is not the check of a redirect map."


def _doubts(test: Comparison, where: Where) -> Iterator[Doubt]:
    """A line that was not checked may have any result, unless the query is about those lines."""
    is_of_result = any(field.name not in ("old_url", "expected_url") for field in compared_fields(test))
    if is_of_result and "not_checked" not in test.operands:
        rows = where("verdict = not_checked")
        yield Doubt(Reason("they were not checked", prevents_pass=True), rows, rows)


REDIRECT_MAP = Description(
    name="redirect_map",
    label="Redirect map",
    noun="old URL",
    about="One row for each line of a [checked redirect map](migrations.md#checking-a-redirect-map).",
    fields=lambda make: make.of(REDIRECT_MAP_COLUMNS),
    columns="old_url verdict expected_url final_url status_code final_status_code hops final_status",
    example="verdict != ok",
    facets=(FacetField("verdict", "Verdict"), FacetField("final_status_code", "Final status", "No status")),
    outcome="verdict",
    # A map is checked by a crawl of a list, whose link metrics these rows do not use.
    notices=lambda _: (),
    absence=_absence,
    doubts=_doubts,
)
