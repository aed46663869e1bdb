"""The page that a link to each URL counts for. It follows from the stored URLs and pages, so every crawl has it."""

from locale import locale_alias

from crawler.model.destinations import DESTINATION_IDS
from crawler.model.fields import Column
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
# A directory such as /js/ or /go/ is no language.
_CODES = "|".join(sorted({code for name in locale_alias.values() if len(code := name.partition("_")[0]) == 2}))
DESTINATION_ROWS = Statement(
    f"""WITH tags AS (
  SELECT id, indexable,
    nullif(regexp_extract(urlpath, '(?i)/((?:{_CODES})(?:[-_](?:[a-z]{{2}}|han[st]|419))?)(?:/|$)', 1), '') AS directory,
    replace(lower(coalesce(directory, language)), '_', '-') AS tag
  FROM "pages"
),
versions AS (
  SELECT tag, split_part(tag, '-', 1) AS code,
    if(count(*) FILTER (tag LIKE '%-%') OVER (PARTITION BY code) > 1, tag, code) AS version
  FROM tags WHERE tag IS NOT NULL GROUP BY tag
),
commonest AS (
  SELECT version FROM tags JOIN versions USING (tag) WHERE directory IS NULL
  GROUP BY version ORDER BY count(*) DESC, version LIMIT 1
)
SELECT own.id, final.url AS destination, tags.indexable AS destination_indexable,
  if(tags.id IS NULL, NULL, coalesce(version, (FROM commonest))) AS destination_language
FROM {DESTINATION_IDS} AS own
JOIN "urls" AS final ON final.id = own.destination_id
LEFT JOIN tags ON tags.id = own.destination_id
LEFT JOIN versions USING (tag)""",
    [],
    frozenset(["urls", "pages"]),
)
