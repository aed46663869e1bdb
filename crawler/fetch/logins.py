"""Knows the links that end a login, and the pages that ask for one."""

import re
from typing import Literal
from urllib.parse import unquote

from crawler.fetch.redirects import next_hop
from crawler.fetch.response import Response

Audience = Literal["member", "guest", "anyone"]

_PHRASES = (
    "log out", "log off", "sign out", "sign off", "log me out", "sign me out", "end session", "abmelden", "abmeldung",
    "ausloggen", "deconnexion", "déconnexion", "se deconnecter", "se déconnecter", "me déconnecter", "cerrar sesion",
    "cerrar sesión", "desconectar", "salir", "sair", "terminar sessão", "encerrar sessão", "esci", "disconnetti",
    "uitloggen", "afmelden", "logga ut", "logg ut", "log ud", "kirjaudu ulos", "wyloguj", "wyloguj się", "odhlásit",
    "odhlásit se", "çıkış", "çıkış yap", "выйти", "выход", "вийти", "ログアウト", "退出", "退出登录", "登出", "로그아웃",
)  # fmt: skip
_PHRASE = "|".join(phrase.replace(" ", "[ _+-]?") for phrase in _PHRASES)
_NAME = (
    rf"[/?&=;.:](?:(?:do|user|customer|member|account|auth|sso|my)[_-]?)?(?:{_PHRASE})(?:[_-]?(?:user|now))?"
    r"(?:\.(?:php|aspx?|ashx|jsp|do|action|cgi|cfm|s?html?))?"
)
# The whole of a last directory, a parameter or a value, so that articles and sections with such a word are still read.
_IN_URL = re.compile(rf"{_NAME}/?(?:$|[?&=;])|/(?:log|sign)[_-]?out/", re.IGNORECASE)
_LOGIN_URL = re.compile(
    r"(?<![a-z])(?:user)?(?:log[_-]?[io]n|sign[_-]?in|o?auth2?|sso|anmelden|connexion)(?![a-z])", re.IGNORECASE
)
_AS_TEXT = re.compile(rf"\W*(?:{_PHRASE})(?:\W*|\s*\(.*\))", re.IGNORECASE)
_ANCHORS = re.compile(r"""(?:href|action)\s*=\s*["']?([^"'\s>]{1,500})|>([^<>]{2,40})</""", re.IGNORECASE)


def is_sign_out_url(url: str) -> bool:
    """The URL has been resolved."""
    return _IN_URL.search(unquote(url[url.index("/", len("https://")) :])) is not None


def is_sign_out_text(anchor: str) -> bool:
    return _AS_TEXT.fullmatch(anchor) is not None


def is_login_url(url: str) -> bool:
    return _LOGIN_URL.search(url.partition("?")[0]) is not None


def asks_for_login(response: Response) -> bool:
    target = next_hop(response)
    return is_login_url(target) if target else response.status_code in (401, 403)


def audience_of(response: Response) -> Audience:
    """Only a member is offered a way to sign out, and only a guest a way to sign in."""
    found = _ANCHORS.findall((response.body or b"").decode("utf-8", "replace"))
    if any(_IN_URL.search("/" + url) if url else is_sign_out_text(text) for url, text in found):
        return "member"
    return "guest" if any(is_login_url(url) for url, _ in found) else "anyone"
