"""Sentences that name an option, which each interface calls by a name of its own."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Self


class Option(StrEnum):
    """The values are the command line's names."""

    BASIC_AUTH = "--basic-auth"
    BEFORE = "--before"
    BLOCK = "--block"
    BROWSER = "--browser"
    CA_FILE = "--ca-file"
    CONCURRENCY = "--concurrency"
    CONNECT_TO = "--connect-to"
    COOKIE = "--cookie"
    DETECT_ZONES = "--detect-zones"
    EXCLUDE = "--exclude"
    HOST = "--host"
    IGNORE_ROBOTS = "--ignore-robots"
    INCLUDE = "--include"
    LIST = "--list"
    NO_CRAWL_NOFOLLOW = "--no-crawl-nofollow"
    OUT = "--out"
    PROXY = "--proxy"
    RATE = "--rate"
    RENDER_NEVER = "--render never"
    RENDER_TIMEOUT = "--render-timeout"
    RESOLVE_BY_PRIORITY = 'resolve = "priority"'
    RESUME = "--resume"
    TABS = "--tabs"
    TIMEOUT = "--timeout"
    USER_AGENT = "--user-agent"
    CHECK = "linkatlas check"
    REZONE = "linkatlas rezone"


OptionNames = Mapping[Option, str]
Parts = list[str | list[str]]
"""A message as JSON. An option is its name in a list."""


class Message(str):
    """As a string it has the command line's words. Build one from others with this class, since `+` loses the options."""

    parts: tuple[str, ...]

    def __new__(cls, *pieces: str) -> Self:
        message = super().__new__(cls, "".join(pieces))
        message.parts = tuple(part for piece in pieces for part in _parts_of(piece))
        return message

    def __getnewargs__(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.parts


def joined(separator: str, texts: Iterable[str]) -> Message:
    return Message(*[piece for text in texts for piece in (separator, text)][1:])


def worded(text: str, names: OptionNames) -> str:
    """With an interface's own names for the options."""
    return "".join(names[part] if isinstance(part, Option) else part for part in _parts_of(text))


def to_parts(text: str) -> Parts:
    return [[part.name] if isinstance(part, Option) else part for part in _parts_of(text)]


def from_parts(parts: Parts) -> Message:
    return Message(*(part if isinstance(part, str) else Option[part[0]] for part in parts))


def _parts_of(text: str) -> tuple[str, ...]:
    return text.parts if isinstance(text, Message) else (text,)
