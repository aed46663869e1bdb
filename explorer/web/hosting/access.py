"""Tokens, and what each allows."""

import hmac
import os
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from crawler.base.errors import CrawlError
from crawler.store.folder import CrawlFolder

TOKEN_VARIABLE = "LINKATLAS_TOKEN"
_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Grant:
    is_owner: bool
    """The owner sees every crawl, and may change things."""
    readable: frozenset[str] = frozenset()
    """These are the ids of the crawls that someone else may read."""


class Access:
    """With no token, whoever reaches the server is its owner, so it must listen on loopback only."""

    def __init__(self, token: str | None, port: int) -> None:
        self.token = token
        # A browser sends a host's cookies to all of its ports.
        self._cookie_prefix = f"linkatlas-{port}-"

    def read_only_token(self, crawl_ids: Iterable[str]) -> str:
        """It opens only these crawls, so that a link for one client shows no other's."""
        assert self.token is not None
        ids = ".".join(crawl_ids)
        signature = hmac.digest(self.token.encode(), ids.encode(errors="replace"), "sha256")
        return f"{ids}.{urlsafe_b64encode(signature[:18]).decode()}"

    def grant(self, tokens: Iterable[str]) -> Grant | None:
        if self.token is None:
            return Grant(is_owner=True)
        readable = set()
        for token in tokens:
            if _is_same(token, self.token):
                return Grant(is_owner=True)
            if _is_same(token, self.read_only_token(ids := token.split(".")[:-1])):
                readable.update(ids)
        return Grant(False, frozenset(readable)) if readable else None

    def cookie_name(self, token: str) -> str:
        """Each token has a cookie of its own, so that opening a second link takes nothing away."""
        return self._cookie_prefix + sha256(token.encode()).hexdigest()[:8]

    def tokens_in(self, cookies: Mapping[str, str]) -> list[str]:
        return [value for name, value in cookies.items() if name.startswith(self._cookie_prefix)]


def crawl_id(path: Path) -> str | None:
    """Another crawl that takes this one's name does not get its readers."""
    try:
        manifest = CrawlFolder(path).read_manifest()
    except CrawlError:
        return None
    return sha256(ascii((path.name, manifest.start_url, manifest.started_at)).encode()).hexdigest()[:20]


def owner_token(file: Path, renew: bool) -> str:
    """Give the environment's token, else the workspace's. That one is kept, so that links outlast a restart."""
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        if renew:
            raise CrawlError(f"{TOKEN_VARIABLE} gives the token. Change or unset it to get a new one.")
        return _checked(token, TOKEN_VARIABLE)
    if renew:
        file.unlink(missing_ok=True)
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600, exist_ok=False)
        file.write_text(secrets.token_urlsafe(24), encoding="utf-8")
    return _checked(file.read_text(encoding="utf-8", errors="replace").strip(), str(file))


def _checked(token: str, source: str) -> str:
    if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.replace("-", "").replace("_", "").isalnum()):
        raise CrawlError(f"The token in {source} must be {_SHORTEST_TOKEN} or more letters, digits, - and _.")
    return token


def _is_same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))
