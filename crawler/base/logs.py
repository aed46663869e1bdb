"""The log of requests and decisions, which is the standard logger named `linkatlas`, and what is kept out of it."""

import logging
import re
from collections.abc import Iterable
from hashlib import blake2b
from urllib.parse import quote, unquote

from crawler.base.messages import Message, edited

log = logging.getLogger("linkatlas")
_SHORTEST_SECRET = 4
_HIDDEN = "[hidden]"
_SECRET_IN_URL = re.compile(
    r"(?<=://)[^/@\s]+(?=@)|(?P<name>[?&;][\w.-]{0,64}(?:token|key|secret|pass|auth|sess|sig|nonce|jwt|\bsid)[\w.-]{0,64}=)[^&;\s]+",
    re.IGNORECASE,
)


class Secrets(logging.Filter):
    """No header or body is ever logged or stored, but a site can repeat a credential in a URL."""

    def __init__(self, headers: Iterable[str], others: Iterable[str]) -> None:
        super().__init__()
        # A header holds its secret after a word, as in `Bearer TOKEN`, or after each cookie's name.
        parts = (part for value in headers for part in (value, *re.findall(r"[ =]([^ ;]+)", value)))
        spellings = {
            spelling
            for secret in (*parts, *others)
            for spelling in (secret, unquote(secret), quote(secret), quote(secret, safe=""))
        }
        self._hidden = sorted((text for text in spellings if len(text) >= _SHORTEST_SECRET), key=len, reverse=True)

    def hide(self, text: str) -> str:
        return edited(text, self._hide) if isinstance(text, Message) else self._hide(text)

    def _hide(self, text: str) -> str:
        for secret in self._hidden:
            text = text.replace(secret, _HIDDEN)
        return _SECRET_IN_URL.sub(lambda found: (found["name"] or "") + _HIDDEN, text)

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.hide(record.getMessage()), None
        return True


def digest_of(text: str) -> str:
    """A digest is stored in place of text that must be recognised later, but may hold a secret."""
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()
