"""How a request for each URL ends, after its redirects. It follows from the stored URLs, so every crawl has it."""

from crawler.model.broken import broken_sql
from crawler.model.fields import Column
from oql.statements import Statement

OUTCOMES = "outcomes"
OUTCOME_COLUMNS = (
    Column(
        "broken",
        "boolean",
        "Broken",
        "Whether a request for the URL ends in a 4xx or 5xx status, with no answer or in a loop, after any redirects. "
        "Missing if that is not known.",
    ),
    Column("final_status", "text", "Final status", "How that request ends, in words."),
)
OUTCOME_FIELDS = tuple(column.name for column in OUTCOME_COLUMNS)
_IS_ENDLESS = "own.redirect_location IS NOT NULL AND own.final_redirect_location IS NULL"
OUTCOME_ROWS = Statement(
    f"""SELECT own.id,
  {broken_sql(_IS_ENDLESS, "final")} AS broken,
  CASE WHEN own.is_redirect_loop THEN 'Redirect loop' WHEN {_IS_ENDLESS} THEN 'Too many redirects'
    ELSE nullif(concat_ws(' ', final.status_code, final.status), '') END AS final_status
FROM "urls" AS own JOIN "urls" AS final ON final.id = own.landing_id""",
    [],
    frozenset(["urls"]),
)
