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
    old.redirect_count AS hops,
    CASE
        WHEN old.fetched AND final_url IS NULL THEN 'loop'
        WHEN NOT final.fetched THEN CASE
            WHEN final.fetch_status = 'robots_denied' THEN 'disallowed'
            WHEN coalesce(final.fetch_status, 'not_reached') IN (
                'not_reached', 'max_pages', 'max_depth', 'not_listed', 'excluded', 'sign_out', 'private_address'
            ) THEN 'not_checked'
            ELSE 'no_answer'
        END
        WHEN expected.url IS NULL THEN 'not_mapped'
        WHEN final.status_code_range <> 'ok' THEN 'broken'
        -- A line can ask for a redirect to another spelling of the same URL.
        WHEN hops = 0 AND old.url <> expected.url THEN 'not_redirected'
        WHEN without_tracking(final.url) <> without_tracking(expected.url) THEN 'wrong_target'
        WHEN temporary.id IS NOT NULL THEN 'temporary'
        WHEN hops > 1 THEN 'chain'
        ELSE 'ok'
    END AS verdict,
    CASE
        WHEN verdict = 'loop' THEN if(old.is_redirect_loop, 'The redirects go in a circle', 'Too many redirects')
        WHEN verdict <> 'not_checked' OR final.status IS NOT NULL THEN final.status
        WHEN final.fetch_status = 'max_pages' THEN 'Not requested yet: the check reached its page limit'
        ELSE 'Not requested yet: the check has not reached it'
    END AS final_status
FROM journal_redirect_map AS line
JOIN url_fields AS old ON old.journal_id = line.id
JOIN url_fields AS final ON final.id = old.landing_id
LEFT JOIN url_fields AS expected ON expected.journal_id = line.expected_id
LEFT JOIN temporary ON temporary.id = line.id;
