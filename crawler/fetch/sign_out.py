"""Knows the links that would end a login, by their URL or by their text."""

import re
from urllib.parse import unquote

_PHRASES = (
    "log out", "log off", "sign out", "sign off", "log me out", "sign me out", "end session", "abmelden", "abmeldung",
    "ausloggen", "deconnexion", "déconnexion", "se deconnecter", "se déconnecter", "me déconnecter", "cerrar sesion",
    "cerrar sesión", "desconectar", "salir", "sair", "terminar sessão", "encerrar sessão", "esci", "disconnetti",
    "uitloggen", "afmelden", "logga ut", "logg ut", "log ud", "kirjaudu ulos", "wyloguj", "wyloguj się", "odhlásit",
    "odhlásit se", "çıkış", "çıkış yap", "выйти", "выход", "вийти", "ログアウト", "退出", "退出登录", "登出", "로그아웃",
)  # fmt: skip
_PHRASE = "|".join(phrase.replace(" ", "[ _+-]?") for phrase in _PHRASES)
# A whole directory, file name, parameter or value, so that an article on how to log out is still read.
_IN_URL = re.compile(
    rf"[/?&=;.](?:(?:do|user|customer|member|account|auth|sso|my)[_-]?)?(?:{_PHRASE})"
    r"(?:\.(?:php|aspx?|ashx|jsp|do|action|cgi|cfm|s?html?))?(?:$|[/?&=;])",
    re.IGNORECASE,
)
_AS_TEXT = re.compile(rf"\W*(?:{_PHRASE})(?:\W*|\s*\(.*\))", re.IGNORECASE)
_ANCHORS = re.compile(r"""(?:href|action)\s*=\s*["']?([^"'\s>]+)|>([^<>]{2,40})</""", re.IGNORECASE)


def is_sign_out_url(url: str) -> bool:
    """The URL has been resolved."""
    return _IN_URL.search(unquote(url[url.index("/", len("https://")) :])) is not None


def is_sign_out_text(anchor: str) -> bool:
    return _AS_TEXT.fullmatch(anchor) is not None


def offers_sign_out(html: str) -> bool:
    """Only a visitor who is signed in sees such a link or button."""
    return any(_IN_URL.search("/" + url) if url else is_sign_out_text(text) for url, text in _ANCHORS.findall(html))
