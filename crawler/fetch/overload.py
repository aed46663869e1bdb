"""Works out what a host means by 429 and 503: slow down, this URL is out of order, or go away."""

from time import monotonic

OVERLOADED = (429, 503)
BAN_SECONDS = 130.0
"""A host that refuses everything for this long, or would by the end of its pause, has banned the crawler."""
_URLS_IN_A_ROW = 5


class Overload:
    """What one host's latest answers show."""

    def __init__(self) -> None:
        self._refused_urls: set[str] = set()
        self._refused_since = self._banned_until = 0.0
        self._refused_twice: int | None = None
        self.codes_of_single_urls: set[int] = set()
        """The codes that this host gives for some URLs, however long we wait, while it serves the others."""
        self.working_page: str | None = None
        """The latest page that it served. Asking for that shows whether it is down."""
        self.refuses_all = False

    @property
    def is_banned(self) -> bool:
        return monotonic() < self._banned_until

    @property
    def may_refuse_all(self) -> bool:
        """Whether several URLs have been refused in a row, or two with a long pause between them."""
        urls = len(self._refused_urls)
        return urls >= _URLS_IN_A_ROW or (urls > 1 and monotonic() - self._refused_since > BAN_SECONDS / 3)

    def note_answer(self, earlier_refusal: int | None) -> None:
        """`earlier_refusal` is the code that this same request got before."""
        if earlier_refusal:
            self.codes_of_single_urls.discard(earlier_refusal)
        elif self._refused_twice and not self.refuses_all:
            self.codes_of_single_urls.add(self._refused_twice)
        self._refused_urls.clear()
        self._refused_twice, self.refuses_all = None, False

    def note_refusal(self, url: str, code: int, is_retry: bool) -> None:
        if not self._refused_urls:
            self._refused_since = monotonic()
        if len(self._refused_urls) < _URLS_IN_A_ROW:
            self._refused_urls.add(url)
        if is_retry:
            self._refused_twice = code

    def concerns_host(self, code: int, is_retry: bool) -> bool:
        """Whether everyone must wait. After a retry the other URLs get their turn, to show if they fare better."""
        return self.refuses_all or not (is_retry or code in self.codes_of_single_urls)

    def ban_if_due(self, pause: float) -> None:
        waited = monotonic() - self._refused_since
        if self.refuses_all and waited > BAN_SECONDS / 3 and waited + pause > BAN_SECONDS:
            self._banned_until = monotonic() + BAN_SECONDS
