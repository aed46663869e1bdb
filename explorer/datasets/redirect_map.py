"""The dataset `redirect_map`."""

from typing import TYPE_CHECKING

from crawler.model.fields import REDIRECT_MAP_COLUMNS
from explorer.datasets.description import Description, FacetField

if TYPE_CHECKING:
    from explorer.datasets.session import Session


def _absence(session: "Session") -> str | None:
    return None if session.crawl.summary.rows[REDIRECT_MAP.name] else "This crawl is not the check of a redirect map."


REDIRECT_MAP = Description(
    name="redirect_map",
    label="Redirect map",
    noun="old URL",
    about="One row for each line of a [checked redirect map](migrations.md#checking-a-redirect-map).",
    fields=lambda make: make.of(REDIRECT_MAP_COLUMNS),
    columns="old_url verdict expected_url final_url status_code final_status_code hops",
    example="verdict != ok",
    facets=(FacetField("verdict", "Verdict"), FacetField("final_status_code", "Final status", "No status")),
    outcome="verdict",
    # A map is checked by a crawl of a list, whose link metrics these rows do not use.
    notices=lambda _: (),
    absence=_absence,
)
