"""What an analysis needs beside its crawl. Addresses, view files and interfaces carry these without knowing them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from crawler.base.errors import OptionError, did_you_mean
from explorer.engine.files import user_path

_YES = "yes"


class Parameter(NamedTuple):
    name: str
    """This is what an address and Python call it."""
    kind: Literal["text", "switch", "table", "list", "crawl"]
    """A table has a row on each line, a list has commas between its items, and a crawl is an earlier one's name."""
    flag: str
    metavar: str
    label: str
    meaning: str
    view_key: str | None = None
    """A view's file calls it this. It is None if views do not keep it."""

    def text_of(self, value: Any) -> str:
        """Turn a value, as Python or a file gives it, into its text."""
        match self.kind, value:
            case _, None:
                return ""
            case "switch", bool():
                return _YES if value else ""
            case "text" | "table" | "list" | "crawl", str():
                return value
            case "crawl", os.PathLike():
                return os.fsdecode(value)
            case "table", os.PathLike():
                from crawler.discover.url_list import read_list_text

                return read_list_text(user_path(os.fsdecode(value)))
            case "list" | "table", Mapping():
                return self.text_of(value.items())
            case "list", Iterable():
                return ",".join(_joined("=", item) for item in value)
            case "table", Iterable():
                return "".join(_joined("\t", row) + "\n" for row in value)
        expected = "true or false" if self.kind == "switch" else "text"
        raise OptionError(f"{self.name} takes {expected}, not {type(value).__name__}.")


def _joined(separator: str, item: Any) -> str:
    return str(item) if isinstance(item, str) or not isinstance(item, Iterable) else separator.join(map(str, item))


@dataclass(frozen=True)
class AnalysisParameters:
    """Each value is kept as the text that an address has for it. An empty one is left out."""

    _texts: frozenset[tuple[Parameter, str]] = frozenset()

    @classmethod
    def of(cls, values: Mapping[str, Any], known: Iterable[Parameter]) -> "AnalysisParameters":
        """Check the values that a person gave, by name."""
        by_name = {parameter.name: parameter for parameter in known}
        for name in values.keys() - by_name.keys():
            raise OptionError(f"'{name}' is not a parameter of this dataset.{did_you_mean(name, by_name)}")
        return cls._from((by_name[name], by_name[name].text_of(value)) for name, value in values.items())

    @classmethod
    def from_texts(cls, texts: Mapping[str, str], known: Iterable[Parameter]) -> "AnalysisParameters":
        """Pick the parameters out of an address, which has other names too."""
        found = ((parameter, texts.get(parameter.name, "")) for parameter in known)
        return cls._from((parameter, text) for parameter, text in found if parameter.kind != "switch" or text == _YES)

    @classmethod
    def _from(cls, texts: Iterable[tuple[Parameter, str]]) -> "AnalysisParameters":
        return cls(frozenset((parameter, text) for parameter, text in texts if text.strip()))

    def __bool__(self) -> bool:
        return bool(self._texts)

    def __getitem__(self, parameter: Parameter) -> str:
        return dict(self._texts).get(parameter, "")

    def __iter__(self) -> Iterator[Parameter]:
        return iter(sorted(dict(self._texts)))

    def __or__(self, other: "AnalysisParameters") -> "AnalysisParameters":
        return self._from((dict(self._texts) | dict(other._texts)).items())

    def changed(self, parameter: Parameter, value: Any) -> "AnalysisParameters":
        return self._from((dict(self._texts) | {parameter: parameter.text_of(value)}).items())

    def only(self, parameters: Iterable[Parameter]) -> "AnalysisParameters":
        return self._from((parameter, self[parameter]) for parameter in parameters)

    @property
    def earlier_crawl(self) -> str:
        """Give the name of the crawl that is compared with, or nothing."""
        return next((self[parameter] for parameter in self if parameter.kind == "crawl"), "")

    @property
    def without_earlier_crawl(self) -> "AnalysisParameters":
        return self.only(parameter for parameter in self if parameter.kind != "crawl")

    @property
    def kept_by_views(self) -> "AnalysisParameters":
        return self.only(parameter for parameter in self if parameter.view_key)

    @property
    def not_kept_by_views(self) -> "AnalysisParameters":
        """These are about the crawl at hand, and so go with it from screen to screen."""
        return self.only(parameter for parameter in self if not parameter.view_key)

    def texts(self) -> dict[str, str]:
        return {parameter.name: self[parameter] for parameter in self}

    def view_values(self) -> dict[str, str | bool]:
        return {p.view_key: True if p.kind == "switch" else self[p] for p in self if p.view_key}


NO_PARAMETERS = AnalysisParameters()
