-- The links that differ, on one batch of the changed origins. Each occurrence counts.
-- Those of one origin and target are paired off in rounds, the most alike first.

WITH both_sides AS (
    FROM compared_links WHERE side = -1 AND id BETWEEN {before_first} AND {before_last}
    UNION ALL
    FROM compared_links WHERE side = 1 AND id BETWEEN {after_first} AND {after_last}
),
-- A link in the same block of the same region has not moved, whatever zone detection or the user gave it.
surplus AS (
    SELECT
        origin_key, target_key, anchor, follow, block, region,
        sum(side)::BIGINT AS net,
        if(net > 0, min(position) FILTER (side = 1), min(position) FILTER (side = -1)) AS position,
        if(net > 0, min(zone) FILTER (side = 1), min(zone) FILTER (side = -1)) AS zone,
        bool_and(is_estimated) AS is_estimated
    FROM both_sides
    WHERE origin_key IN (SELECT origin_key FROM changed_origins WHERE batch = {batch})
    GROUP BY origin_key, target_key, anchor, follow, block, region
    HAVING net <> 0
),
-- A link that is only in another block has not changed.
differing AS (
    FROM (SELECT * EXCLUDE (net), sign(net) AS side, unnest(range(abs(net))) AS copy FROM surplus)
    WINDOW alike AS (PARTITION BY origin_key, target_key, zone, anchor, follow)
    QUALIFY row_number() OVER (PARTITION BY origin_key, target_key, zone, anchor, follow, side ORDER BY block, position, copy)
        <= side * sum(side) OVER alike
),
in_zones AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY origin_key, target_key, zone, side ORDER BY block, anchor, follow, copy) AS place,
        place <= count(*) FILTER (side = 1) OVER zones AND place <= count(*) FILTER (side = -1) OVER zones AS stays
    FROM differing
    WINDOW zones AS (PARTITION BY origin_key, target_key, zone)
),
slots AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY origin_key, target_key, stays, side ORDER BY if(stays, zone, anchor), if(is_estimated AND NOT stays, block, NULL), zone, place) AS slot,
        {{'position': position, 'anchor': anchor, 'follow': follow, 'block': block}} AS link
    FROM in_zones
),
pairs AS (
    SELECT
        origin_key, target_key, stays, slot,
        any_value(link) FILTER (side = -1) AS old,
        any_value(link) FILTER (side = 1) AS new,
        if(new IS NULL, old, new) AS latest,
        -- When a page's text changes, detection can draw the edge of its content on the other side of a block.
        count(*) = 2 AND min(block) = max(block) AND bool_and(is_estimated) AND bool_or(region = 'content') AS is_in_place
    FROM slots
    GROUP BY origin_key, target_key, stays, slot
)
SELECT
    -- In the order of the origins, whichever batch they are in.
    (origin_key::BIGINT << 32) + row_number() OVER (PARTITION BY origin_key ORDER BY target_key, stays, slot) AS id,
    origin_key,
    target_key,
    origin.after_id AS origin_id,
    target.after_id AS target_id,
    CASE WHEN old IS NULL THEN 'added' WHEN new IS NULL THEN 'removed' WHEN stays OR is_in_place THEN 'edited' ELSE 'moved' END AS change,
    latest.*,
    old.position AS "before.position", old.anchor AS "before.anchor", old.follow AS "before.follow", old.block AS "before.block",
    new.position AS "after.position", new.anchor AS "after.anchor", new.follow AS "after.follow", new.block AS "after.block"
FROM pairs
JOIN compared_urls AS origin ON origin.id = origin_key
JOIN compared_urls AS target ON target.id = target_key
WHERE NOT coalesce(is_in_place AND old.anchor IS NOT DISTINCT FROM new.anchor AND old.follow IS NOT DISTINCT FROM new.follow, false)
