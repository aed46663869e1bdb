"""A address is all that the explorer shows, and its address holds all of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import urlencode

from explorer.datasets.catalogue import COMPARISONS, DATASETS
from explorer.datasets.what_if import WhatIf
from explorer.engine.editing import DatasetQuery
from explorer.workspace.views.file import Content
from explorer.workspace.views.store import StoredView
from oql.printer import to_text

ROWS, DETAILS = "rows", "url"


@dataclass(frozen=True)
class Address:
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
    what_if: WhatIf = WhatIf()
    before: str = ""
    """The crawl that is compared with."""
    hosts: str = ""
    """Its host mapping, as pairs with commas between them."""
    measure: str = ""
    """What the matrix of segments shows."""

    @property
    def content(self) -> Content:
        return Content(self.dataset, self.query, self.what_if)

    def showing(self, rows: DatasetQuery) -> "Address":
        """Other rows. Those of the same what-if or comparison keep what it was made from."""
        is_same_work = rows.dataset == self.dataset or {rows.dataset, self.dataset} <= set(COMPARISONS)
        start = (
            replace(self, screen=ROWS, page=1, url="", view="", revision="", measure="")
            if is_same_work
            else Address(self.crawl)
        )
        return replace(start, dataset=rows.dataset, query=to_text(rows.query))

    @classmethod
    def opening(cls, crawl: str, dataset: str) -> Self:
        """Links open with a visible filter, so that their counts are the link metrics."""
        return cls(crawl, ROWS, dataset, DATASETS[dataset].opening if dataset in DATASETS else "")

    @classmethod
    def of_view(cls, crawl: str, stored: StoredView) -> Self:
        return cls(
            crawl,
            ROWS,
            stored.view.dataset,
            stored.view.query,
            view=stored.key,
            revision=stored.revision,
            what_if=stored.view.what_if,
        )

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, str], crawl: str) -> Self:
        screen, page = parameters.get("screen") or ROWS, parameters.get("page", "")
        dataset = (parameters.get("dataset") or ("links" if screen in (ROWS, "segments") else "")).lower()
        return cls(
            crawl,
            screen,
            dataset,
            parameters.get("q", cls.opening(crawl, dataset).query),
            max(int(page), 1) if page.isdecimal() and len(page) < 12 else 1,
            parameters.get("url", ""),
            parameters.get("view", ""),
            parameters.get("revision", ""),
            WhatIf(parameters.get("remove", ""), parameters.get("add", ""), parameters.get("fix_redirects") == "yes"),
            *(parameters.get(name, "") for name in ("before", "hosts", "measure")),
        )

    def parameters(self) -> dict[str, str]:
        optional = {
            "crawl": self.crawl,
            "screen": "" if self.screen == ROWS else self.screen,
            "url": self.url,
            "view": self.view,
            "revision": self.revision,
            "remove": self.what_if.remove,
            "add": self.what_if.add,
            "fix_redirects": "yes" if self.what_if.fix_redirects else "",
            "before": self.before,
            "hosts": self.hosts,
            "measure": self.measure,
            "page": str(self.page) if self.page > 1 else "",
        }
        # An empty query means all rows, and an absent one the dataset's opening filter.
        rows = {"dataset": self.dataset, "q": self.query} if self.dataset else {}
        return {name: value for name, value in optional.items() if value} | rows

    def link(self) -> str:
        return "?" + urlencode(self.parameters())
