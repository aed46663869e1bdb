-- Each line of a redirect map, with what became of its old URL.

CREATE VIEW redirect_map_fields AS
WITH RECURSIVE
-- The URLs whose chain has a hop that is not permanent.
temporary(id) AS (
    SELECT id FROM answers WHERE redirect_id IS NOT NULL AND status_code NOT IN (301, 308)
    UNION
    SELECT answers.id FROM answers JOIN temporary ON answers.redirect_id = temporary.id
)
SELECT
    line.number AS id,
    old.url AS old_url,
    expected.url AS expected_url,
    if(old.fetched AND (old.redirect_location IS NULL OR old.final_redirect_location IS NOT NULL), final.url, NULL)
        AS final_url,
    old.status_code,
    if(final_url IS NULL, NULL, final.status_code) AS final_status_code,
    if(final_url IS NULL AND old.fetched, NULL, final.status) AS final_status,
    old.redirect_count AS hops,
    CASE
        WHEN old.fetched AND final_url IS NULL THEN 'loop'
        WHEN NOT final.fetched THEN 'no_answer'
        WHEN expected.url IS NULL THEN 'not_mapped'
        WHEN final.status_code_range <> 'ok' THEN 'broken'
        WHEN without_tracking(final.url) <> without_tracking(expected.url) THEN if(hops = 0, 'not_redirected', 'wrong_target')
        WHEN line.id IN (FROM temporary) THEN 'temporary'
        WHEN hops > 1 THEN 'chain'
        ELSE 'ok'
    END AS verdict
FROM journal_redirect_map AS line
JOIN url_fields AS old ON old.journal_id = line.id
JOIN url_fields AS final ON final.id = old.landing_id
LEFT JOIN url_fields AS expected ON expected.journal_id = line.expected_id;
