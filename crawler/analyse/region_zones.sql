-- The zone that each region has across the site, for each reason that a single page gave for it.
-- It reads `regions` in no order, so the result does not depend on how the pages were fetched.
-- Pages with the same `page_hash` have the same title and content, and so are no evidence of repetition.

WITH open AS NOT MATERIALIZED (FROM regions WHERE zone_if_template IS NOT NULL),
votes AS (
    SELECT
        region,
        count(*) AS uses,
        avg(links) AS mean_links,
        avg((zone_reason IN ('place', 'outside'))::INT) AS share_placed,
        avg((zone_reason = 'text')::INT) AS share_text,
        avg((zone_reason = 'content')::INT) AS share_content
    FROM open
    GROUP BY region
    HAVING uses >= $fewest_pages AND min(page_hash) <> max(page_hash)
),
zones AS (
    SELECT region, first(zone ORDER BY uses DESC, zone) AS zone
    FROM (SELECT region, zone_if_template AS zone, count(*) AS uses FROM open SEMI JOIN votes USING (region) GROUP BY ALL)
    GROUP BY region
),
texts AS (
    SELECT region, sum(uses) AS with_a_shared_text, max(uses) AS with_the_same_text
    FROM (
        SELECT region, count(*) AS uses FROM open SEMI JOIN votes USING (region)
        GROUP BY region, text_hash
        HAVING uses >= $fewest_pages AND min(page_hash) <> max(page_hash)
    )
    GROUP BY region
),
sample AS (
    SELECT DISTINCT region, page_hash, anchors FROM open JOIN votes USING (region)
    WHERE page_hash % (1 + uses // $pages_in_sample) = 0
),
anchors AS (
    SELECT region, coalesce(sum(pages) FILTER (pages >= greatest(sampled / 2, $fewest_pages)), 0) / sum(pages) AS share_common
    FROM (
        SELECT region, count(DISTINCT page_hash) AS pages
        FROM (SELECT region, page_hash, unnest(anchors) AS anchor FROM sample)
        GROUP BY region, anchor
    )
    JOIN (SELECT region, count(DISTINCT page_hash) AS sampled FROM sample GROUP BY region) USING (region)
    GROUP BY region
),
evidence AS (
    SELECT
        *,
        coalesce(share_common, 0) AS common,
        zone IN ('header', 'footer') AS is_at_an_end,
        uses >= $site_pages / 2 AS is_on_most_pages,
        -- A menu differs from section to section, or keeps some of its words while the rest change.
        coalesce(with_a_shared_text, 0) >= uses / 2 OR common >= 0.25 AS list_repeats,
        coalesce(with_the_same_text, 0) >= uses / 2 AS is_constant,
        -- Sentences take more than that, since products of one kind can share a description.
        (is_constant AND (is_at_an_end OR is_on_most_pages OR mean_links = 0))
            OR (is_at_an_end AND common >= if(share_text < 0.5, 0.25, 0.5)) AS text_repeats,
        -- A long list after the text of some pages, with other links on each, is their listing.
        zone <> 'header' AND zone <> 'nav' AND mean_links >= 5 AND NOT is_on_most_pages AS may_be_a_listing
    FROM votes JOIN zones USING (region) LEFT JOIN texts USING (region) LEFT JOIN anchors USING (region)
),
verdicts AS (
    SELECT
        region,
        zone,
        page_reason,
        CASE
            WHEN page_reason = 'content' THEN if((text_repeats OR common >= 0.5) AND share_content < 0.5, 'repeats', 'content')
            WHEN page_reason = 'text' THEN if(text_repeats, 'repeats', 'text')
            -- A listing's items come back under each filter and order.
            WHEN page_reason = 'listing' THEN if(is_constant AND is_on_most_pages, 'repeats', 'listing')
            WHEN list_repeats THEN 'repeats'
            WHEN share_placed > 0.5 AND NOT may_be_a_listing THEN 'place'
            ELSE 'default'
        END AS zone_reason
    FROM evidence, (VALUES ('place'), ('default'), ('text'), ('listing'), ('content')) AS reasons(page_reason)
)
SELECT region, page_reason, if(zone_reason IN ('repeats', 'place'), zone, 'main') AS position, zone_reason
FROM verdicts
WHERE zone_reason <> page_reason OR page_reason = 'place'
