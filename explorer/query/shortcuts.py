"""The table of shortcuts: from a URL in any dataset to the rows about it in another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from explorer.catalogue import QUALIFYING
from oql import ast

UrlKind = Literal["page", "external", "file"]


@dataclass(frozen=True)
class Shortcut:
    label: str
    dataset: str
    field: str
    applies_to: tuple[UrlKind, ...]
    qualifying: bool = False

    def query(self, url: str) -> ast.Query:
        test = ast.Test(ast.Word(self.field), "=", (ast.Text(url),))
        return ast.Query(ast.And((QUALIFYING, test)) if self.qualifying else test)


SHORTCUTS = (
    Shortcut("This page in Pages", "pages", "url", ("page",)),
    Shortcut("This URL in External links", "external", "url", ("external",)),
    Shortcut("Links to it", "links", "target", ("page", "external"), qualifying=True),
    Shortcut("Links from it", "links", "origin", ("page",), qualifying=True),
    # No link to a static file qualifies.
    Shortcut("Links to it", "links", "target", ("file",)),
    Shortcut("Its uses in Resources", "resources", "url", ("file",)),
)


def shortcuts_for(kind: UrlKind) -> Iterator[Shortcut]:
    return (shortcut for shortcut in SHORTCUTS if kind in shortcut.applies_to)
