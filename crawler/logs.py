"""The log of requests and decisions, which is the standard logger named `linkatlas`."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

log = logging.getLogger("linkatlas")
_SHORTEST_SECRET = 4
_HIDDEN = "[hidden]"
_SECRET_IN_URL = re.compile(
    r"(?<=://)[^/@\s]+(?=@)|(?P<name>[?&;][\w.-]*(?:token|key|secret|pass|auth|sess|sig|nonce|jwt|\bsid)[\w.-]*=)[^&;\s]+",
    re.IGNORECASE,
)


@contextmanager
def hiding_credentials(headers: Iterable[str], others: Iterable[str]) -> Iterator[None]:
    """No header or body is ever logged, but a site can repeat a credential in a URL."""
    # A header holds its secret after a word, as in `Bearer TOKEN`, or after each cookie's name.
    parts = (part for value in headers for part in (value, *re.findall(r"[ =]([^ ;]+)", value)))
    spellings = {
        spelling
        for secret in (*parts, *others)
        for spelling in (secret, unquote(secret), quote(secret), quote(secret, safe=""))
    }
    hidden = sorted((text for text in spellings if len(text) >= _SHORTEST_SECRET), key=len, reverse=True)

    def hide(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        for secret in hidden:
            message = message.replace(secret, _HIDDEN)
        record.msg, record.args = _SECRET_IN_URL.sub(lambda found: (found["name"] or "") + _HIDDEN, message), None
        return True

    log.addFilter(hide)
    try:
        yield
    finally:
        log.removeFilter(hide)
