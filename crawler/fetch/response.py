"""The result of one request."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

from multidict import CIMultiDict

from crawler.model.broken import is_broken
from crawler.model.fields import FetchStatus
from crawler.model.urls import Address, UrlRules, escape_bytes

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_REDIRECT_CODES = (301, 302, 303, 307, 308)


@dataclass(slots=True)
class Response:
    url: str
    outcome: FetchStatus
    status: str
    """The reason phrase, or what went wrong."""
    status_code: int | None = None
    headers: CIMultiDict[str] = field(default_factory=CIMultiDict)
    body: bytes | None = None
    load_time: int | None = None
    requested_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    def header(self, name: str) -> str | None:
        """A header's first value as valid text, whatever bytes the server sent."""
        value = self.headers.get(name)
        return None if value is None else clean_text(value)

    def all_headers(self, name: str) -> list[str]:
        return [clean_text(value) for value in self.headers.getall(name, ())]

    @property
    def media_type(self) -> str | None:
        return _media_type(self.headers.get("Content-Type", ""))

    @property
    def may_be_html(self) -> bool:
        return self.media_type in (None, *_HTML_TYPES)

    @property
    def succeeded(self) -> bool:
        return self.status_code is not None and 200 <= self.status_code < 300

    @property
    def failed(self) -> bool:
        return self.status_code is None or is_broken(self.status_code)

    @property
    def summary(self) -> str:
        return f"{self.status_code} {self.status}".strip() if self.status_code else self.status

    def redirect(self, rules: UrlRules) -> Address | None:
        return rules.try_resolve(self.location, self.url) if self.location else None

    @property
    def is_page(self) -> bool:
        """Whether to read it for links. Search engines do not read error pages."""
        if self.body is None or not self.succeeded:
            return False
        if self.media_type is None:
            return self.body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        return self.media_type in _HTML_TYPES

    @property
    def location(self) -> str | None:
        """Where an HTTP redirect points, with raw bytes escaped as a browser escapes them."""
        value = self.headers.get("Location") if self.status_code in _REDIRECT_CODES else None
        return escape_bytes(value.encode("utf-8", "surrogateescape")) if value else None

    @property
    def transfer_size(self) -> int | None:
        """The bytes of the body as sent."""
        declared = self.headers.get("Content-Length", "")
        if declared.isascii() and declared.isdigit() and len(declared) < 19:
            return int(declared)
        return None if "Content-Encoding" in self.headers else self._whole_length

    @property
    def weight(self) -> int | None:
        """The bytes of the body once unpacked."""
        if self.body is not None or "Content-Encoding" in self.headers:
            return self._whole_length
        return self.transfer_size

    @property
    def _whole_length(self) -> int | None:
        return len(self.body) if self.body is not None and self.outcome is FetchStatus.OK else None


@lru_cache(maxsize=64)
def _media_type(content_type: str) -> str | None:
    return clean_text(content_type).partition(";")[0].partition(",")[0].strip().lower() or None


def seconds_until(http_date: str) -> float | None:
    """The result is None if the text is not a date."""
    try:
        return (parsedate_to_datetime(http_date) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return None


def clean_text(text: str) -> str:
    """Replace lone surrogates, which stand for undecodable bytes and can't be stored."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
