"""The error that the crawler shows to people."""

from collections.abc import Iterable

from crawler.base.messages import Message
from oql.text import suggestion


class CrawlError(Exception):
    """A problem that the user can fix. The message names the cause and the cure."""

    def __init__(self, *pieces: str) -> None:
        self.message = Message(*pieces)
        super().__init__(self.message)


class OptionError(CrawlError):
    """An option has a value that it can't take, or does not go with another. Nothing was done."""


class NotFoundError(CrawlError):
    """No crawl or view has the name that was given."""


class NoRowsError(CrawlError):
    """A file is empty, or has only a header."""


class TurnedAwayError(CrawlError):
    """The site no longer serves its pages to the crawler. Everyone who reads the crawl is told so too."""


def file_problem(error: OSError) -> str:
    return f"Can't use {error.filename or 'a file'}: {error.strerror or error}."


def is_ctrl_c(error: BaseException) -> bool:
    """DuckDB wraps one that comes while it works."""
    return isinstance(error.__cause__ or error, KeyboardInterrupt)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Names of files, views and settings can have spaces, so the suggestion is in quotes."""
    return suggestion(word, known, most=1, quote="'")
