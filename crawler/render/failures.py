"""Decides which of a page's failed requests may have cost it links, from how such requests fare on other pages.

Healthy pages have failing requests too: a dead tracker, a long poll, a 401 for every guest. Those never work, on any
page. So some failures count only once a request of the same shape has worked.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import unquote

from crawler.fetch.client import is_passing
from crawler.fetch.response import Response
from crawler.fetch.walls import is_marked_challenge
from crawler.render.requests import Request
from crawler.store.fields import FetchStatus
from crawler.urls import host_of

_MOST_SHAPES = 5000
_WORD = re.compile(r"[^\W_]+")
_PART = re.compile(r"[\w%~*-]+")
_VARYING = re.compile(r"[\d*]")
# These parameters hold a time or a random word, which need have no digit.
_RANDOM_VALUE = re.compile(r"(?<=[?&])(_|t|r|sid|nonce|_rsc)=[^& ]*")
_OPERATION = re.compile(rb'"operationName"\s*:\s*"\w*"|\baction=\w+|^.{0,60}', re.DOTALL)


class Lack(NamedTuple):
    """Something that a page asked for and did not get."""

    shape: str
    description: str
    is_certain: bool
    """If not, it is routine, unless a request of its shape works later in the crawl."""
    retry_at: float = 0.0
    """When its host may be asked again, by the monotonic clock."""


class Failures:
    def __init__(self, own_hosts: Iterable[str], worked_before: Iterable[str] = ()) -> None:
        self._own_hosts = frozenset(own_hosts)
        self.worked = set(worked_before)
        """The shapes of the requests that have had a good answer."""
        self._answering_hosts: set[str] = set()
        self._pages_kept_waiting: defaultdict[str, set[str]] = defaultdict(set)
        self._polls: set[str] = set()

    def note_success(self, request: Request) -> None:
        self._answering_hosts.add(host_of(request.url))
        if len(self.worked) < _MOST_SHAPES:
            self.worked.add(shape_of(request))

    def note_long_poll(self, request: Request) -> None:
        self._polls.add(shape_of(request))

    def has_answered(self, host: str) -> bool:
        return host in self._own_hosts or host in self._answering_hosts

    def judge(self, request: Request, response: Response) -> Lack | None:
        """None if the page got what any visitor or search engine gets."""
        outcome, code, host = response.outcome, response.status_code, host_of(request.url)
        is_challenge = is_marked_challenge(response)
        is_trouble = is_passing(outcome, code) or outcome is FetchStatus.ROBOTS_UNREACHABLE or is_challenge
        # Another site's frame, such as an advertisement, can add nothing to the page.
        if not (is_trouble or code in (401, 403)) or (request.kind == "Document" and host not in self._own_hosts):
            return None
        shape = shape_of(request)
        if outcome is FetchStatus.TIMEOUT and shape in self._polls:
            return None
        if shape in self.worked:
            is_certain = True
        elif outcome is FetchStatus.TIMEOUT:
            is_certain = self._is_page_data(request, shape) if request.is_data else host in self._own_hosts
        elif code is None and outcome is not FetchStatus.NOT_REACHED:
            is_certain = self.has_answered(host) or (request.is_data and _names_its_page(request))
        else:
            is_certain = is_trouble
        return Lack(shape, f"{request.url[:200]}: {'a challenge' if is_challenge else response.summary}", is_certain)

    def _is_page_data(self, request: Request, shape: str) -> bool:
        """A request that is never answered is taken for a long poll if it follows an answer, or several pages make it."""
        if len(pages := self._pages_kept_waiting[shape]) < 2:
            pages.add(request.page_url)
        return not request.is_repeat and (len(pages) < 2 or _names_its_page(request))


def shape_of(request: Request) -> str:
    """The same for `/api/item/7` on page 7 and `/api/item/8` on page 8. It is a digest, since a body can hold secrets."""
    operation = b" ".join(_OPERATION.findall(request.data or b"")[-1:]).decode("latin-1")
    text = _masked(f"{request.url.split('/', 3)[3]} {operation}", request.page_url)
    return blake2b(
        f"{host_of(request.url)} {text} {request.is_repeat}".encode(errors="replace"), digest_size=6
    ).hexdigest()


def _masked(text: str, page_url: str) -> str:
    own = _own_words(page_url)
    text = _WORD.sub(lambda word: "*" if word[0] in own else word[0], unquote(_RANDOM_VALUE.sub("*", text)))
    return _PART.sub(lambda part: "*" if _VARYING.search(part[0]) else part[0], text)


def _own_words(page_url: str) -> set[str]:
    """The words that tell a page from its neighbours: those of its last directory or file, and of its query's values."""
    path, _, query = page_url.split("/", 3)[3].partition("?")
    name = path.rstrip("/").rpartition("/")[2].partition(".")[0]
    return set(_WORD.findall(unquote(" ".join((name, *re.findall("=([^&]*)", query))))))


def _names_its_page(request: Request) -> bool:
    own = _own_words(request.page_url)
    return bool(own) and own <= set(_WORD.findall(unquote(request.url.split("/", 3)[3])))
