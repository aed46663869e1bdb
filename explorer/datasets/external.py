"""The dataset `external`."""

from crawler.model.fields import EXTERNAL_COLUMNS
from explorer.datasets.description import Description, FacetField
from explorer.datasets.links import INLINK_COUNTERS
from oql.catalogue import KEY

EXTERNAL = Description(
    name="external",
    label="External links",
    noun="external URL",
    about="One row for each target of qualifying external links.",
    fields=lambda make: [*make.keyed(EXTERNAL_COLUMNS), *make.outcome(KEY)],
    columns="url url_host inlinks unique_inlinks depth status_code status content_type",
    example="inlinks > 10 order by unique_inlinks desc",
    facets=(
        FacetField("status_code", "Status", "No status"),
        FacetField("fetch_status", "Header check", "Not checked"),
    ),
    # Other tools show these for a URL that has not been checked.
    placeholders={"status_code": "000", "status": "<none>"},
    counters=INLINK_COUNTERS,
    is_made_of_links=True,
    needs_check=True,
)
