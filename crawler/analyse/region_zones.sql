-- The zone that each region has across the site, for each reason that a single page gave for it.
-- It reads `regions` in no order, so the result does not depend on how the pages were fetched.
-- Pages with the same `page_hash` have the same title and content, and so are no evidence of repetition.

WITH paths AS (
    SELECT region, string_split(region, ' > ') AS steps, min(page_hash) AS lowest, max(page_hash) AS highest
    FROM regions WHERE zone_if_template IS NOT NULL
    GROUP BY region
),
steps AS (SELECT *, unnest(steps) AS step, generate_subscripts(steps, 1) AS place FROM paths),
-- Regions are of one kind if they differ only in wrappers that are named after their page.
kinds AS (
    SELECT region, hash(list(if(is_shared OR place = len(steps), step, '') ORDER BY place)) AS kind
    FROM steps JOIN (SELECT step, min(lowest) <> max(highest) AS is_shared FROM steps GROUP BY step) USING (step)
    GROUP BY region
),
open AS NOT MATERIALIZED (FROM regions JOIN kinds USING (region) WHERE zone_if_template IS NOT NULL),
votes AS (
    SELECT
        kind,
        count(*) AS uses,
        avg(links) AS mean_links,
        avg((zone_reason IN ('place', 'outside'))::INT) AS share_placed,
        avg((zone_reason = 'text')::INT) AS share_text
    FROM open
    GROUP BY kind
    HAVING uses >= $fewest_pages AND min(page_hash) <> max(page_hash)
),
zones AS (
    SELECT kind, first(zone ORDER BY uses DESC, zone) AS zone
    FROM (SELECT kind, zone_if_template AS zone, count(*) AS uses FROM open SEMI JOIN votes USING (kind) GROUP BY ALL)
    GROUP BY kind
),
shared_texts AS (
    SELECT kind, text_hash, count(*) AS uses, count(*) FILTER (zone_reason = 'content') AS as_content FROM open
    GROUP BY kind, text_hash
    HAVING uses >= $fewest_pages AND min(page_hash) <> max(page_hash)
),
texts AS (SELECT kind, sum(uses) AS with_a_shared_text, max(uses) AS with_the_same_text FROM shared_texts GROUP BY kind),
sample AS (
    SELECT DISTINCT kind, page_hash, anchors, zone_reason = 'content' AS is_content FROM open JOIN votes USING (kind)
    WHERE page_hash % (1 + uses // $pages_in_sample) = 0
),
anchors AS (
    SELECT
        kind,
        coalesce(sum(pages) FILTER (pages >= greatest(sampled / 2, $fewest_pages)), 0) / sum(pages) AS share_common,
        sum(pages) FILTER (pages >= $fewest_pages) / sum(pages) AS share_recurring,
        sum(pages * length(anchor)) / sum(pages) AS anchor_length,
        sum(as_content) FILTER (pages - as_content >= $fewest_pages) / sum(as_content) AS share_of_content_elsewhere
    FROM (
        SELECT kind, anchor, count(DISTINCT page_hash) AS pages, count(*) FILTER (is_content) AS as_content
        FROM (SELECT kind, page_hash, is_content, unnest(anchors) AS anchor FROM sample)
        GROUP BY kind, anchor
    )
    JOIN (SELECT kind, count(DISTINCT page_hash) AS sampled FROM sample GROUP BY kind) USING (kind)
    GROUP BY kind
),
evidence AS (
    SELECT
        *,
        coalesce(share_common, 0) AS common,
        zone IN ('header', 'footer') AS is_at_an_end,
        zone = 'header' OR (zone = 'footer' AND mean_links <= 4) AS may_be_a_bar,
        uses >= $site_pages / 2 AS is_on_most_pages,
        -- On a short page, a long menu outweighs the text and so is not placed.
        share_placed > if(is_on_most_pages, 0.2, 0.5) AS is_beside_content,
        -- A listing's titles come back under each filter and order, but only in the content of some pages.
        zone = 'aside' AND share_placed < 0.1 AND NOT is_on_most_pages AND anchor_length > 5 AND share_recurring >= 0.75
            AS is_a_list_of_titles,
        -- A menu differs from section to section, or keeps some of its words while the rest change.
        coalesce(with_a_shared_text, 0) >= uses / 2 OR (common >= 0.25 AND NOT is_a_list_of_titles)
            OR (is_beside_content AND coalesce(share_recurring, 0) >= 0.5) AS list_repeats,
        coalesce(with_the_same_text, 0) >= uses / 2 AS is_constant,
        -- Sentences take more than that, since products of one kind can share a description.
        (is_constant AND (is_at_an_end OR is_on_most_pages OR mean_links = 0))
            OR (is_at_an_end AND common >= if(share_text < 0.5, 0.25, 0.5)) AS text_repeats,
        -- A list after the text of some pages, with other links on each, is their listing.
        (zone = 'aside' OR (zone = 'footer' AND mean_links >= 5)) AND NOT is_on_most_pages AS may_be_a_listing
    FROM votes JOIN zones USING (kind) LEFT JOIN texts USING (kind) LEFT JOIN anchors USING (kind)
),
by_kind AS (
    SELECT
        kind,
        zone,
        page_reason,
        CASE page_reason
            WHEN 'content' THEN if(list_repeats AND share_of_content_elsewhere >= 0.5, 'repeats', 'content')
            WHEN 'text' THEN if(text_repeats, 'repeats', 'text')
            -- A bar of icons at an end of the page can look like a listing.
            WHEN 'listing' THEN if(may_be_a_bar AND is_on_most_pages AND common >= 0.5, 'repeats', 'listing')
            ELSE if(list_repeats, 'repeats', if(is_beside_content AND NOT may_be_a_listing, 'place', 'default'))
        END AS zone_reason
    FROM evidence, (VALUES ('place'), ('default'), ('text'), ('listing'), ('content')) AS reasons(page_reason)
),
-- A page with a layout of its own, or with too little text to show its content, has the template's words elsewhere.
template_texts AS (
    SELECT text_hash, first(zone ORDER BY shared_texts.uses DESC, zone) AS zone, sum(shared_texts.uses) AS uses
    FROM shared_texts JOIN evidence USING (kind)
    GROUP BY text_hash
    HAVING (bool_or(is_beside_content AND list_repeats) OR sum(shared_texts.uses) >= $site_pages / 2)
        AND sum(as_content) < sum(shared_texts.uses) / 2
),
by_text AS (
    SELECT region, zone_reason AS page_reason, first(zone ORDER BY uses DESC, zone) AS zone, count(*) AS matches
    FROM (
        FROM open JOIN template_texts USING (text_hash)
        -- An index can list in its content just what its menu does.
        QUALIFY zone_reason <> 'content' OR count(*) OVER (PARTITION BY origin_id, text_hash) = 1
    )
    WHERE zone_reason IN ('place', 'default') OR uses >= $site_pages / 2
    GROUP BY ALL
),
verdicts AS (
    SELECT
        region,
        page_reason,
        coalesce(matches > uses / 2, false) AND by_kind.zone_reason IS DISTINCT FROM 'repeats' AS is_by_text,
        if(is_by_text, by_text.zone, by_kind.zone) AS zone,
        if(is_by_text, 'repeats', by_kind.zone_reason) AS verdict
    FROM (SELECT region, kind, zone_reason AS page_reason, count(*) AS uses FROM open GROUP BY ALL)
    LEFT JOIN by_kind USING (kind, page_reason)
    LEFT JOIN by_text USING (region, page_reason)
    WHERE page_reason <> 'outside'
)
SELECT region, page_reason, if(verdict IN ('repeats', 'place'), zone, 'main') AS position, verdict AS zone_reason
FROM verdicts
WHERE verdict <> page_reason OR verdict = 'place'
