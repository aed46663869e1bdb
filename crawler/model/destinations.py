"""The rule for which page a link counts for: the one that its redirects end at, or that page's canonical."""

DESTINATION_IDS = """(
  SELECT own.id, coalesce(canonical.landing_id, own.landing_id) AS destination_id
  FROM "urls" AS own
  LEFT JOIN "pages" AS landing ON landing.id = own.landing_id
  LEFT JOIN "urls" AS canonical ON canonical.url = landing.rel_canonical
)"""
"""This has a row for every URL of a crawl's tables."""
