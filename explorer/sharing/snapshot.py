"""One HTML file with the rows of some views. It needs no server and makes no request."""

import html
import json
from base64 import b64encode
from collections.abc import Callable, Sequence
from datetime import datetime
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from crawler.errors import CrawlError
from explorer.display import column_label, count_text, show
from explorer.query.core import Session
from explorer.sharing import SNAPSHOT_ROWS
from explorer.views.file import View
from oql.catalogue import Type
from oql.errors import OqlError


def snapshot(
    session: Session,
    views: Sequence[View],
    most_rows: int = SNAPSHOT_ROWS,
    tell: Callable[[str], None] = lambda _: None,
) -> bytes:
    crawl, tables = session.crawl, [_rows_of(session, view, most_rows) for view in views]
    for table in tables:
        if table["total"] > most_rows:
            tell(
                f"'{table['name']}' has {table['totalText']}. The snapshot holds the first {most_rows:,}, and says so."
            )
    data = {
        "site": crawl.manifest.start_url,
        "about": f"Crawled on {crawl.manifest.started_at[:10]}. Snapshot made on {datetime.now():%Y-%m-%d}.",
        "notice": crawl.partial_notice(),
        "views": tables,
    }
    script = _asset("snapshot.js")
    page = Template(_asset("snapshot.html")).substitute(
        title=html.escape(views[0].name if len(views) == 1 else crawl.manifest.start_url),
        # With no "<" in it, no text can end the element that holds the data.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return page.encode()


def _rows_of(session: Session, view: View, most_rows: int) -> dict[str, Any]:
    try:
        _, plan = session.prepare(view.dataset, view.query)
    except OqlError as error:
        raise CrawlError(f"The view '{view.name}' does not run on this crawl. {error}") from None
    total, rows = session.count(plan), session.rows(plan, count=most_rows)
    fields = [field for _, field in plan.columns]

    def cell(value: Any, number: int) -> Any:
        """A number goes with its text, so that it sorts by its value."""
        text = show(value, fields[number].name, plan.dataset.name)
        return [text, value] if fields[number].type is Type.NUMBER else text

    return {
        "name": view.name,
        "note": view.note,
        "query": view.query[:2000],
        "total": total,
        "totalText": count_text(plan, total),
        "columns": [
            {"label": column_label(name, field), "isNumber": field.type is Type.NUMBER, "isUrl": field.role == "url"}
            for name, field in plan.columns
        ],
        "rows": [list(map(cell, row, range(len(fields)))) for row in rows],
    }


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
