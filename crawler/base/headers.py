"""Finds the columns of other tools' exports by their headers, which headers.toml lists in each language."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from importlib.resources import files

Names = Mapping[str, Sequence[str]]
"""Each role has the headers that stand for it, best first and in their `plain` form."""


def plain(text: str) -> str:
    """The result has no capitals, accents or punctuation."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.sub(r"[\W_]+", " ", letters).strip()


def _read_names() -> dict[str, dict[str, list[str]]]:
    kinds: dict[str, dict[str, list[str]]] = {}
    for kind, languages in tomllib.loads(files(__package__).joinpath("headers.toml").read_text("utf-8")).items():
        for roles in languages.values():
            for role, names in roles.items():
                kinds.setdefault(kind, {}).setdefault(role, []).extend(map(plain, names))
    return kinds


_KINDS = _read_names()
URL_ONLY: Names = {"url": _KINDS["pages"]["url"] + _KINDS["search_console"]["url"]}
LINKS: Names = _KINDS["links"]
PAGES: Names = {**_KINDS["pages"], **URL_ONLY}
SEARCH_CONSOLE: Names = {**_KINDS["search_console"], **URL_ONLY}


def column_named(header: Sequence[str], name: str) -> int | None:
    """The header as it is written goes before one that differs in capitals, accents or punctuation."""
    if name in header:
        return header.index(name)
    return next((number for number, cell in enumerate(header) if plain(cell) == plain(name) != ""), None)


def find_columns(header: Sequence[str], names: Names, given: Mapping[str, str]) -> dict[str, int]:
    """The column of each role that has one. The user's choices in `given` apply to the tables that have those headers."""
    chosen = ((role, column_named(header, name)) for role, name in given.items() if role in names)
    found = {role: number for role, number in chosen if number is not None}
    free = {plain(name): number for number, name in reversed(list(enumerate(header))) if number not in found.values()}
    for role, known in names.items():
        if role not in found and (name := next((name for name in known if name in free), None)):
            found[role] = free.pop(name)
    return found
