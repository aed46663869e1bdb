"""What a query may name. Every identifier in the SQL comes from here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum

KEY = "id"
"""The unique integer column that every table has."""


class Type(Enum):
    TEXT = "text"
    NUMBER = "number"
    BOOLEAN = "yes/no"
    ENUM = "enum"
    TIME = "time"


@dataclass(frozen=True)
class Relation:
    """Another table, in which a column of the dataset names at most one row."""

    table: str
    foreign_key: str


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    column: str
    label: str
    meaning: str = ""
    values: tuple[str, ...] = ()
    is_list: bool = False
    relation: Relation | None = None
    """Where the column is, if not in the dataset's own table."""
    sorts_as: str | None = None
    """A column of the dataset's own table that sorts the same way, and faster."""
    percent_encoded: bool = False
    spellings: Callable[[str, bool], tuple[str, ...]] | None = None
    """The stored forms of a typed value, or (given False) of the start of one. Raises ValueError."""


@dataclass(frozen=True)
class Dataset:
    name: str
    """Also the name of its table."""
    fields: Mapping[str, Field]
    default_select: tuple[str, ...]


@dataclass(frozen=True)
class Catalogue:
    datasets: Mapping[str, Dataset]
    regex_problem: Callable[[str], str | None]
    """What the engine finds wrong with a pattern, if anything."""
