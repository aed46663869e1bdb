"""The page that a link to each URL counts for. It follows from the stored URLs and pages, so every crawl has it."""

from crawler.model.destinations import DESTINATION_IDS
from crawler.model.fields import Column
from crawler.model.languages import LANGUAGE_VERSIONS
from oql.statements import Statement

DESTINATIONS = "destinations"
DESTINATION_COLUMNS = (
    Column("destination", "url", "Destination", "The URL that the link counts for, after redirects and a canonical."),
    Column("destination_indexable", "boolean", "Destination indexable", "Whether that is an indexable page."),
    Column(
        "destination_language",
        "text",
        "Destination language",
        "The language version of the site that it is in, in lower case: a directory such as `/de/` or `/pt-br/`, else its "
        "`language`, else the commonest outside such directories. A region is kept only if the site has that language for several.",
    ),
)
DESTINATION_ROWS = Statement(
    f"""SELECT own.id, final.url AS destination, page.indexable AS destination_indexable, language_version AS destination_language
FROM {DESTINATION_IDS} AS own
JOIN "urls" AS final ON final.id = own.destination_id
LEFT JOIN "pages" AS page ON page.id = own.destination_id
LEFT JOIN {LANGUAGE_VERSIONS} AS languages ON languages.id = own.destination_id""",
    [],
    frozenset(["urls", "pages"]),
)
