"""A view is all that the explorer shows, and the URL holds all of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from explorer.catalogue import QUALIFYING
from oql import ast
from oql.printer import to_text


@dataclass(frozen=True)
class View:
    crawl: str
    dataset: str
    query: str
    """OQL, with the filter, the columns and the order."""
    page: int = 1

    @classmethod
    def opening(cls, crawl: str, dataset: str) -> Self:
        """Links open with a visible filter, so that their counts are the link metrics."""
        return cls(crawl, dataset, to_text(ast.Query(QUALIFYING if dataset == "links" else None)))

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, str], default_crawl: str) -> Self:
        opening = cls.opening(parameters.get("crawl") or default_crawl, (parameters.get("dataset") or "links").lower())
        page = parameters.get("page", "")
        number = int(page) if page.isdecimal() and len(page) < 12 else 1
        return cls(opening.crawl, opening.dataset, parameters.get("q", opening.query), max(number, 1))

    def parameters(self) -> dict[str, str]:
        parameters = {"crawl": self.crawl, "dataset": self.dataset, "q": self.query}
        return parameters | {"page": str(self.page)} if self.page > 1 else parameters

    def link(self) -> str:
        return "?" + urlencode(self.parameters())
