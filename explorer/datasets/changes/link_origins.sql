-- Finds the pages whose links differ, among those that both crawls could tell about. `side` is -1 before and 1 after.

CREATE OR REPLACE VIEW compared_links AS
WITH
origins AS (FROM page_changes WHERE has_both_links OR change IN ('added', 'removed')),
both_sides AS (
    SELECT -1 AS side, link.id, origins.id AS origin_key, key AS target_key, position, region, zone_reason, anchor, follow, block, heading, qualifying, made_by_script
    FROM before_links AS link JOIN origins ON before_id = origin_id JOIN url_keys ON NOT is_after AND url_keys.id = target_id
    UNION ALL
    SELECT 1, link.id, origins.id, key, position, region, zone_reason, anchor, follow, block, heading, qualifying, made_by_script
    FROM links AS link JOIN origins ON after_id = origin_id JOIN url_keys ON is_after AND url_keys.id = target_id
)
SELECT
    side, id, origin_key, target_key, position, {zone} AS zone, {anchor}::VARCHAR AS anchor, {follow}::BOOLEAN AS follow, block, heading,
    coalesce(region, position) AS region,
    coalesce(zone_reason NOT IN ('tag', 'selector', 'role'), false) AS is_estimated
FROM both_sides
WHERE qualifying AND ({with_scripts} OR made_by_script IS NOT TRUE);

-- Batches follow the order of the crawls, so that each reads only a stretch of their links.
CREATE OR REPLACE TABLE changed_origins AS
WITH pages_of_both AS (
    SELECT
        origin_key,
        count(*) AS size,
        min(id) FILTER (side = -1) AS before_first, max(id) FILTER (side = -1) AS before_last,
        min(id) FILTER (side = 1) AS after_first, max(id) FILTER (side = 1) AS after_last
    FROM compared_links
    GROUP BY origin_key
    HAVING sum(side * (hash(target_key, zone, anchor, follow) >> 2)::BIGINT) <> 0
)
SELECT *, (sum(size) OVER (ORDER BY after_first, before_first) // {batch_links})::INTEGER AS batch FROM pages_of_both;
