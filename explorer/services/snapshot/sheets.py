"""Reads the rows of views, and writes them into a snapshot's page."""

import html
import json
from base64 import b64encode
from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from explorer.datasets.parameters import Parameter
from explorer.datasets.wording import cell_text, count_text
from explorer.engine.display import column_label, readable_url
from explorer.services.queries import Answer
from explorer.services.snapshot import SNAPSHOT_ROWS
from oql.catalogue import Type

Sheet = dict[str, Any]
"""This is a view's rows, and all that is said about them."""


def snapshot(sheets: Sequence[Sheet]) -> bytes:
    site = sheets[0]["site"]
    about = f"{sheets[0]['dated'].capitalize()}. Snapshot made on {datetime.now():%Y-%m-%d}."
    data = {"site": site, "about": about, "views": sheets}
    script = _asset("snapshot.js")
    page = Template(_asset("snapshot.html")).substitute(
        title=html.escape(sheets[0]["name"] if len(sheets) == 1 else site),
        # With no "<" in it, no text can end the element that holds the data.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return page.encode()


def sheet_of(answer: Answer, most_rows: int = SNAPSHOT_ROWS) -> Sheet:
    """Read the rows of a view's answer."""
    session, _, plan, stored = answer
    assert stored is not None
    view = stored.view
    # The reader can't see the form, and so is shown what was typed into it.
    typed = (_typed(each, view.parameters[each]) for each in view.parameters if each.kind != "switch")
    total, rows = session.count(plan), session.rows(plan, count=most_rows)
    fields = [field for _, field in plan.columns]

    def cell(value: Any, number: int) -> Any:
        """A number goes with its text, so that it sorts by its value."""
        field = fields[number]
        text = cell_text(value, field, plan.dataset.name)
        return [text, value] if field.type is Type.NUMBER else readable_url(text) if field.percent_encoded else text

    return {
        "site": readable_url(session.crawl.manifest.start_url),
        "dated": session.crawl.manifest.dated,
        "notice": "\n".join(answer.notices()),
        "name": view.name,
        "note": view.note,
        "premise": "\n".join(filter(None, (answer.premise(), *typed))),
        "query": view.query[:2000],
        "total": total,
        "totalText": count_text(plan, total),
        "columns": [
            {"label": column_label(name, field), "isNumber": field.type is Type.NUMBER, "isUrl": field.role == "url"}
            for name, field in plan.columns
        ],
        "rows": [list(map(cell, row, range(len(fields)))) for row in rows],
    }


def _typed(parameter: Parameter, text: str) -> str:
    return parameter.label + (":\n" if parameter.kind == "table" else ": ") + text.strip()


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
