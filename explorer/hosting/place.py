"""A place is all that the explorer shows, and its address holds all of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from explorer.catalogue import QUALIFYING
from explorer.query.editing import DatasetQuery
from explorer.views.store import StoredView
from oql import ast
from oql.printer import to_text

ROWS, DETAILS = "rows", "url"


@dataclass(frozen=True)
class Place:
    crawl: str
    screen: str = ROWS
    dataset: str = ""
    query: str = ""
    """OQL, with the filter, the columns and the order."""
    page: int = 1
    url: str = ""
    """The URL whose details are shown."""
    view: str = ""
    """The key of the view that the query started as."""
    revision: str = ""

    @classmethod
    def opening(cls, crawl: str, dataset: str) -> Self:
        """Links open with a visible filter, so that their counts are the link metrics."""
        return cls.of_rows(crawl, DatasetQuery(dataset, ast.Query(QUALIFYING if dataset == "links" else None)))

    @classmethod
    def of_rows(cls, crawl: str, rows: DatasetQuery) -> Self:
        return cls(crawl, ROWS, rows.dataset, to_text(rows.query))

    @classmethod
    def of_view(cls, crawl: str, stored: StoredView) -> Self:
        return cls(crawl, ROWS, stored.view.dataset, stored.view.query, view=stored.key, revision=stored.revision)

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, str], crawl: str) -> Self:
        screen, page = parameters.get("screen") or ROWS, parameters.get("page", "")
        dataset = (parameters.get("dataset") or ("links" if screen == ROWS else "")).lower()
        return cls(
            crawl,
            screen,
            dataset,
            parameters.get("q", cls.opening(crawl, dataset).query),
            max(int(page), 1) if page.isdecimal() and len(page) < 12 else 1,
            parameters.get("url", ""),
            parameters.get("view", ""),
            parameters.get("revision", ""),
        )

    def parameters(self) -> dict[str, str]:
        optional = {
            "crawl": self.crawl,
            "screen": "" if self.screen == ROWS else self.screen,
            "url": self.url,
            "view": self.view,
            "revision": self.revision,
            "page": str(self.page) if self.page > 1 else "",
        }
        # An empty query means all rows, and an absent one the dataset's opening filter.
        rows = {"dataset": self.dataset, "q": self.query} if self.dataset else {}
        return {name: value for name, value in optional.items() if value} | rows

    def link(self) -> str:
        return "?" + urlencode(self.parameters())
