"""How a value reads in a table, in the terminal and in the browser."""

from datetime import datetime
from typing import Any

# What other tools show for an external URL that has not been checked.
_UNCHECKED = {"status_code": "000", "status": "<none>"}


def show(value: Any, field: str = "", dataset: str = "") -> str:
    match value:
        case None:
            return _UNCHECKED.get(field, "") if dataset == "external" else ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.2f}" if abs(value) >= 100 else f"{value:.4g}" if abs(value) >= 1 else _small(value)
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}"
        case list():
            return ", ".join(value)
    return str(value)


def _small(value: float) -> str:
    return f"{value:.4f}" if abs(value) >= 0.0001 else f"{value:.2g}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
