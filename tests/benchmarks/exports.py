"""Writes an All Inlinks export of any size, in Screaming Frog's shape: sorted by destination, with every cell quoted."""

import duckdb


def write_all_inlinks(path, pages):
    """100 rows a page: 60 links in its template, 35 in its content, and 5 resources."""
    duckdb.connect().execute(f"""
    SET enable_progress_bar = false;
    CREATE MACRO address(n) AS 'https://large.example/' || if(n = 0, '', 'category-' || n % 200 || '/product-' || n);
    COPY (
        WITH links AS (
            SELECT page, slot, if(slot BETWEEN 60 AND 94, hash(page, slot) % {pages}, slot)::INT AS target
            FROM range({pages}) AS a(page), range(100) AS b(slot) ORDER BY target
        )
        SELECT
            if(slot < 95, 'Hyperlink', 'Image') AS "Type",
            address(page) AS "Source",
            if(slot < 95, address(target), 'https://large.example/image-' || slot || '.png') AS "Destination",
            40000 + target % 9000 AS "Size (Bytes)", '' AS "Alt Text", 'Product number ' || target AS "Anchor",
            if(target % 50 = 49, 404, 200) AS "Status Code", if(target % 50 = 49, 'Not Found', 'OK') AS "Status",
            hash(slot, page) % 50 > 0 AS "Follow", '' AS "Target", '' AS "Rel", 'Root-Relative' AS "Path Type",
            '//body/div[2]/' || if(slot < 40, 'header/nav', if(slot < 60, 'footer', 'main/div[@class=''grid'']'))
                || '/ul/li[' || slot || ']/a' AS "Link Path",
            if(slot < 40, 'Navigation', if(slot < 60, 'Footer', 'Content')) AS "Link Position", 'HTML' AS "Link Origin"
        FROM links
    ) TO '{path}' (FORCE_QUOTE *)""")
