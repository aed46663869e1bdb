"""The dataset `resources`."""

from crawler.model.fields import RESOURCE_COLUMNS
from explorer.datasets.description import Description, FacetField

RESOURCES = Description(
    name="resources",
    label="Resources",
    noun="resource use",
    about="One row for each use of a file. `origin.F` is any page field, and `url.F` any up to `is_redirect_loop`.",
    fields=lambda make: [
        *make.origin,
        *make.end("url", "Resource", "The file's URL.", make.urls),
        *make.of(RESOURCE_COLUMNS),
        *make.outcome("url_id"),
    ],
    columns="origin url kind element attribute position status_code transfer_size",
    example="kind = image and status_code >= 400",
    facets=(
        FacetField("kind", "Kind"),
        FacetField("position", "Position"),
        FacetField("status_code", "Status", "No status"),
    ),
    subject="url.",
    needs_check=True,
)
