"""Keeps out the URLs that the user excluded, and those that only a trap makes."""

import re
from collections import Counter

from crawler.model.fields import FetchStatus
from crawler.model.settings import Settings


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._include = [re.compile(pattern) for pattern in settings.include]
        self._exclude = [re.compile(pattern) for pattern in settings.exclude]
        self._variants: Counter[str] = Counter()

    def refusal(self, url: str) -> FetchStatus | None:
        """Why not to fetch the URL, if there is a reason."""
        if len(url) > self._settings.max_url_length:
            return FetchStatus.URL_TOO_LONG
        if self._include and not any(pattern.search(url) for pattern in self._include):
            return FetchStatus.EXCLUDED
        if any(pattern.search(url) for pattern in self._exclude):
            return FetchStatus.EXCLUDED
        path, _, query = url.partition("?")
        if max(_repeats(path.split("/")[3:-1]), _repeats(query.split("&"))) > self._settings.max_repeats:
            return FetchStatus.REPEATING_URL
        if query and self._variants[path] >= self._settings.max_variants:
            return FetchStatus.TOO_MANY_VARIANTS
        return None

    def admit(self, url: str) -> None:
        path, _, query = url.partition("?")
        if query:
            self._variants[path] += 1


def _repeats(pieces: list[str]) -> int:
    return len(pieces) - len(set(pieces))
