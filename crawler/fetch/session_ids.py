"""Takes session ids out of URLs. A site that writes a new one for each visitor would otherwise have no end."""

import asyncio
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from urllib.parse import quote, unquote

from crawler.base.logs import log
from crawler.fetch.redirects import Fetch, cookies_set_by, fetch_page, next_hop
from crawler.fetch.response import Response
from crawler.model.urls import UrlRules

_SHORTEST = 6
# Java, PHP and ASP.NET can do without the cookie. The pattern is slow, so it is tried only if a hint is there.
_HINTS = (b"SESSI", b"essionid=", b"essid=", b"/(S(")
_USUAL_FORM = re.compile(r"(?i:(jsessionid|phpsessid))=([\w.!,-]+)|/\((S)\((\w+)\)\)/")
# Even the hints cost a twentieth of an unrendered crawl. A site that has shown none so far is only sampled.
_ALL_SEARCHED, _THEN_EVERY = 1000, 8
_FILE_TAG = re.compile(rb"<(?:script|link)\s[^<>]{0,2000}>", re.IGNORECASE)
_NAME = r"[\w.%\[\]-]{1,64}="
_END = r"(?![\w%-])"


class SessionIds:
    def __init__(self, fetch: Fetch, rules: UrlRules, tell: Callable[[str], None]) -> None:
        self._fetch, self._rules, self._tell = fetch, rules, tell
        self._is_session: dict[str, bool] = {}
        self._answers = 0
        self._asking = asyncio.Lock()

    async def remove_from(self, response: Response) -> tuple[Response, list[str]]:
        """The page's answer with no session id in its headers, and the ids, which its body still has."""
        if not (ids := await self._ids_in(response)):
            return response, ids
        url, target = response.url, next_hop(response)
        if target and self._rules.identity_of(without_ids(target, ids)) == self._rules.identity_of(url):
            # The page redirects to itself, only to add the id.
            response = await fetch_page(self._fetch, self._rules, target, response.all_headers("Set-Cookie"))
            response.url = url
            ids += await self._ids_in(response)
        for name in ("Location", "Refresh", "Link"):
            values = response.headers.popall(name, [])
            response.headers.extend((name, without_ids(value, ids)) for value in values)
        return response, ids

    async def _ids_in(self, response: Response) -> list[str]:
        self._answers += 1
        is_searched = (
            self._answers <= _ALL_SEARCHED or self._answers % _THEN_EVERY == 0 or any(self._is_session.values())
        )
        found = _candidates(response, with_usual_forms=is_searched)
        candidates = {name: value for name, value in found if self._is_session.get(name, True)}
        if candidates.keys() - self._is_session.keys():
            async with self._asking:
                if unknown := {name: candidates[name] for name in candidates.keys() - self._is_session.keys()}:
                    await self._compare_with_another_visitor(response.url, unknown)
        return [value for name, value in candidates.items() if self._is_session.get(name, True)]

    async def _compare_with_another_visitor(self, url: str, values: dict[str, str]) -> None:
        """A cookie may also hold the language or the last product, which links rightly repeat."""
        again = await fetch_page(self._fetch, self._rules, url)
        if again.failed:
            return
        others = dict(_candidates(again, with_usual_forms=True))
        for name, value in values.items():
            is_told = any(self._is_session.values())
            self._is_session[name] = others.get(name) != value
            log.info("The value of %s %s a session id.", name, "is" if self._is_session[name] else "is not")
            if self._is_session[name] and not is_told:
                self._tell(
                    f"The site writes a session id ({name}) into its URLs for visitors with no cookie, "
                    "so search engines see new URLs on every visit. linkatlas takes it out."
                )


def without_ids(text: str, ids: Iterable[str]) -> str:
    """Remove the parameters and directories that hold the ids, from a URL or from all of those in some HTML."""
    for session_id in ids:
        value = _pattern(session_id)
        text = re.sub(rf"/\(S\({value}\)\)(?=/)|/{value}(?=/)", "", text)
        text = re.sub(rf"(?:&amp;|&#0?38;|\\u0026|[&;]){_NAME}{value}{_END}", "", text)
        text = re.sub(rf"\?{_NAME}{value}(?:&amp;|&#0?38;|\\u0026|&)", "?", text)
        # An href that was only the query must not become empty, since it would be no link.
        text = re.sub(rf"""(?<=["'=]\?){_NAME}{value}{_END}|(?<!["'=])\?{_NAME}{value}{_END}""", "", text)
    return text


def body_without_ids(body: bytes, ids: Sequence[str]) -> bytes:
    # Latin-1 keeps each byte as it is, whatever the page's encoding.
    return without_ids(body.decode("latin-1"), ids).encode("latin-1") if ids else body


def with_plain_file_urls(response: Response, ids: Sequence[str]) -> Response:
    """The browser gets this version. With an id in their URLs, scripts and stylesheets would be fetched anew for each page."""
    if not ids:
        return response
    return replace(response, body=_FILE_TAG.sub(lambda tag: body_without_ids(tag[0], ids), response.body or b""))


def _pattern(value: str) -> str:
    spellings = dict.fromkeys((value, unquote(value), quote(value, safe="")))
    return f"(?:{'|'.join(map(re.escape, spellings))})"


def _candidates(response: Response, with_usual_forms: bool) -> Iterable[tuple[str, str]]:
    """The values in an answer's URLs that may be session ids, by the name of their cookie or form."""
    cookies = {name: value.strip('"') for name, value in cookies_set_by(response).items() if len(value) >= _SHORTEST}
    body, location = response.body or b"", response.location or ""
    has_hint = with_usual_forms and any(hint in body or hint in location.encode() for hint in _HINTS)
    if not (cookies or has_hint):
        return []
    text = f"{location} {body.decode('latin-1')}"
    usual = _USUAL_FORM.search(text) if has_hint else None
    found = {usual[2] or usual[4]: usual[1] or "ASP.NET"} if usual else {}
    found |= {
        value: name
        for name, value in cookies.items()
        if re.search(_pattern(value), text) and without_ids(text, [value]) != text
    }
    return [(name, value) for value, name in found.items() if value not in response.url]
