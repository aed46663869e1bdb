"""What the words in a link export stand for."""

import re
from functools import lru_cache

from crawler.base.headers import plain

LINK, REDIRECT, CANONICAL = "link", "redirect", "canonical"
_KINDS = {
    LINK: "hyperlink, href, ahref, lien hypertexte, hyperlien, hipervinculo",
    "image": "image, img, imagen, immagine, bild, afbeelding",
    "stylesheet": "css",
    "script": "javascript, js",
    "font": "font, police",
    "frame": "iframe, frame",
    "object": "swf, flash, object",
    "other": "miscellaneous, misc, divers",
}
OLD_LINK_TYPES = ("href", "ahref")
"""Older versions of Screaming Frog give redirects these types too, with "Redirect" as their anchor."""
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names.split(", ")}
_POSITIONS = {
    "content": "main", "contenu": "main", "navigation": "nav", "en_tete": "header", "pied_de_page": "footer",
    "sidebar": "aside", "barre_laterale": "aside",
    "contenido": "main", "navegacion": "nav", "encabezado": "header", "cabecera": "header", "pie_de_pagina": "footer",
    "inhalt": "main", "kopfzeile": "header", "fusszeile": "footer", "seitenleiste": "aside",
    "contenuto": "main", "navigazione": "nav", "inhoud": "main", "navigatie": "nav",
}  # fmt: skip
_STEP = re.compile(r"([\w-]+)((?:\[[^\]]*\])*)")
_NAME = re.compile(r"""@(class|id)=['"]\s*([^\s'"]+)""")
_PLAIN_STEPS = ("html", "body", "div", "span", "p", "li", "a", "tbody", "tr", "td")


def kind_of_type(cell: str | None) -> str | None:
    """A link, a redirect, a canonical or a kind of resource. None for the others, such as hreflang."""
    name = plain(cell or "")
    if re.search("redirec|refresh|hsts|umleit|weiterleit|omleid", name):
        return REDIRECT
    return CANONICAL if "canoni" in name else _KIND_OF.get(name)


def position(cell: str | None) -> str | None:
    """A label of the user's own is kept, as one word in lower case."""
    word = plain(cell or "").replace(" ", "_")[:60]
    return _POSITIONS.get(word, word) or None


def made_by_script(cell: str | None) -> bool | None:
    name = plain(cell or "")
    return name in ("rendered html", "html rendu") or name.startswith("dynami") if name else None


@lru_cache(maxsize=100_000)
def block(link_path: str | None) -> str | None:
    """The result has an XPath's first and last named steps, without the numbers that differ from link to link."""
    if not link_path:
        return None
    steps = []
    for tag, tests in _STEP.findall(link_path):
        name = _NAME.search(tests)
        if tag not in ("a", "li") and (name or tag not in _PLAIN_STEPS):
            steps.append(tag + (("#" if name[1] == "id" else ".") + name[2] if name else ""))
    return " ".join(steps[:1] + steps[1:][-2:]) or "body"
