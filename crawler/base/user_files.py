"""Reads the text files that people write and save."""

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.base.errors import CrawlError

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit


def decode(content: bytes) -> str:
    """The content may be in whichever encoding the person's editor chose."""
    return _decoded(content).unicode_markup or "" if content else ""


def encoding_of(start: bytes) -> str:
    """The result is the encoding of a file that starts with these bytes."""
    return _decoded(start or b" ").original_encoding or "utf-8"


def _decoded(content: bytes) -> "UnicodeDammit":
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise CrawlError(f"Can't read {path}: {error.strerror}.") from None


def parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise CrawlError(
            f"{source} is not valid TOML: {error}. Put text in straight quotes, "
            "and a pattern with backslashes in single ones."
        ) from None
    except RecursionError:
        raise CrawlError(f"{source} is nested too deeply to be read.") from None
    except ValueError:
        raise CrawlError(f"{source} has a number with too many digits.") from None
