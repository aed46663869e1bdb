"""Reads the text files that people write and save."""

import tomllib
from pathlib import Path
from typing import Any

from w3lib.encoding import html_to_unicode

from crawler.errors import CrawlError


def decode(content: bytes) -> str:
    """In whichever encoding the person's editor chose."""
    return html_to_unicode(None, content)[1]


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
