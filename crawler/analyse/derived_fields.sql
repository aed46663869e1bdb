-- The fields that follow from others. `measures` holds what was computed from the link graph,
-- with a row for each URL in the journal's order. `new_id` is the id that the tables use.

CREATE TABLE url_fields AS
WITH parts AS (
    SELECT id, url, regexp_extract(url, '^https?://([^/]*)([^?]*)\??(.*)', ['host', 'path', 'query']) AS part
    FROM journal_urls
),
final AS (
    SELECT id, new_id AS table_id, url, status_code
    FROM journal_urls JOIN measures USING (id) LEFT JOIN answers USING (id)
    WHERE fetch_status IS DISTINCT FROM 'too_many_redirects'
)
SELECT
    parts.id AS journal_id,
    new_id AS id,
    parts.url,
    part.path AS urlpath,
    part.host AS url_host,
    '/' || split_part(part.path, '/', 2) AS url_first_path,
    nullif(lower(regexp_extract(part.path, '\.([A-Za-z0-9]*[A-Za-z][A-Za-z0-9]*)$', 1)), '') AS url_ext,
    part.query <> '' AS url_has_params,
    [split_part(piece, '=', 1) FOR piece IN string_split(part.query, '&') IF piece <> ''] AS querystring_key,
    answers.status_code IS NOT NULL AS fetched,
    fetch_status,
    answers.status_code,
    status,
    CASE answers.status_code // 100
        WHEN 2 THEN 'ok' WHEN 3 THEN 'redirect' WHEN 4 THEN 'client_error' WHEN 5 THEN 'server_error'
    END AS status_code_range,
    content_type,
    hop.url AS redirect_location,
    final.url AS final_redirect_location,
    coalesce(final.url, parts.url) AS landing_url,
    coalesce(final.table_id, new_id) AS landing_id,
    final.status_code AS final_redirect_status,
    if(final.status_code // 100 = 2, final.url, NULL) AS replacement_url,
    -- An import may have a redirect's status, and not its target.
    hop.url IS NOT NULL OR (fetched AND NOT (getvariable('is_import') AND status_code_range = 'redirect')) AS has_chain,
    if(has_chain, redirect_hops, NULL) AS redirect_count,
    if(has_chain, redirect_loops, NULL) AS is_redirect_loop
FROM parts
JOIN measures USING (id)
LEFT JOIN answers USING (id)
LEFT JOIN journal_urls AS hop ON hop.id = answers.redirect_id
LEFT JOIN final ON final.id = measures.final_id;

CREATE MACRO band(value, cuts, names) AS
    if(value IS NULL, NULL, names[1 + len([cut FOR cut IN cuts IF value >= cut])]);

CREATE TABLE indexing AS
SELECT
    journal_id,
    parsed_html,
    md5_number(title) AS title_key,
    md5_number(meta_description) AS description_key,
    md5_number(h1) AS h1_key,
    CASE
        WHEN rel_canonical = url THEN 'matching'
        WHEN rel_canonical IS NOT NULL THEN 'not_matching'
        WHEN url_fields.status_code_range = 'ok' THEN 'not_set'
    END AS canonical_evaluation,
    canonical_evaluation <> 'not_matching' AS is_canonical,
    CASE
        -- An import can say so itself.
        WHEN visits.indexable IS NOT NULL THEN visits.indexable
        -- The head of a page that was cut off is unknown.
        WHEN visits.fetch_status = 'truncated' AND visits.status_code = 200 AND NOT parsed_html
            AND robots_txt_denied IS NOT TRUE THEN NULL
        -- crawler/model/indexability.py defines this macro.
        WHEN fetched OR robots_txt_denied THEN is_indexable(
            robots_txt_denied := robots_txt_denied IS TRUE,
            redirect_location := redirect_id,
            status_code := visits.status_code,
            meta_robots_index := meta_robots_index,
            is_canonical := is_canonical
        )
    END AS indexable
FROM visits JOIN url_fields ON visits.id = journal_id;

CREATE MACRO evaluation(parsed, key, copies) AS
    CASE WHEN NOT parsed THEN NULL WHEN key IS NULL THEN 'not_set' WHEN copies > 1 THEN 'duplicated' ELSE 'unique' END;

CREATE MACRO duplicate_issue(parsed, indexable, key, indexable_copies) AS
    if(parsed, indexable AND key IS NOT NULL AND indexable_copies > 1, NULL);

CREATE TABLE evaluations AS
SELECT
    journal_id,
    canonical_evaluation,
    is_canonical,
    indexable,
    evaluation(parsed_html, title_key, count(*) OVER titles) AS title_evaluation,
    evaluation(parsed_html, description_key, count(*) OVER descriptions) AS description_evaluation,
    evaluation(parsed_html, h1_key, count(*) OVER (PARTITION BY h1_key)) AS h1_evaluation,
    duplicate_issue(parsed_html, indexable, title_key, sum(indexable::INT) OVER titles)
        AS has_duplicate_title_issue,
    duplicate_issue(parsed_html, indexable, description_key, sum(indexable::INT) OVER descriptions)
        AS has_duplicate_description_issue
FROM indexing
WINDOW titles AS (PARTITION BY title_key), descriptions AS (PARTITION BY description_key);

CREATE TABLE origins AS
SELECT
    id,
    list_sort(list(DISTINCT source)) AS sources,
    coalesce(list_sort(list(DISTINCT sitemap) FILTER (sitemap IS NOT NULL)), []) AS sitemaps_file_origin
FROM found
GROUP BY id;

CREATE VIEW page_fields AS
SELECT
    url_fields.*,
    evaluations.* EXCLUDE (journal_id),
    origins.* EXCLUDE (id),
    visits.* EXCLUDE (id, sequence, redirect_id, fetch_status, status_code, status, content_type, indexable)
        REPLACE (
            coalesce(visits.parsed_html, false) AS parsed_html,
            coalesce(visits.rendered, false) AS rendered,
            visits.main_word_count + coalesce(main_word_changes.words, 0) AS main_word_count
        ),
    if(visits.parsed_html, measures.outlinks, NULL) AS outlinks,
    if(visits.parsed_html, measures.unique_outlinks, NULL) AS unique_outlinks,
    if(visits.parsed_html, measures.external_outlinks, NULL) AS external_outlinks,
    if(visits.parsed_html, measures.unique_external_outlinks, NULL) AS unique_external_outlinks,
    measures.inlinks,
    measures.unique_inlinks,
    measures.follow_inlinks,
    measures.nofollow_inlinks,
    measures.depth,
    measures.depth IS NULL AS orphan,
    measures.pagerank,
    measures.inrank_decimal,
    round(measures.inrank_decimal)::BIGINT AS inrank,
    band(load_time, [500, 1000, 2000], ['perfect', 'medium', 'slow', 'too_slow']) AS load_time_range,
    band(word_count, [150, 300, 500, 800, 1200], ['xs', 's', 'm', 'l', 'xl', 'xxl']) AS word_count_range
FROM origins
JOIN url_fields ON url_fields.journal_id = origins.id
JOIN measures ON measures.id = origins.id
LEFT JOIN visits ON visits.id = origins.id
LEFT JOIN main_word_changes ON main_word_changes.origin_id = origins.id
LEFT JOIN evaluations ON evaluations.journal_id = origins.id;

CREATE VIEW external_fields AS
SELECT url_fields.*, inlinks, unique_inlinks, depth
FROM url_fields JOIN measures ON measures.id = journal_id
WHERE inlinks > 0 AND journal_id NOT IN (SELECT id FROM known);
