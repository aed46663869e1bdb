"""What the columns of other tools' exports are called, in English and in French."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

Names = Mapping[str, str]
"""Each role has the headers that stand for it, best first and with commas between them."""

LINKS: Names = {
    # In Screaming Frog's exports `Target` is the HTML attribute, so `Destination` comes first.
    "source": "source, origin, from, source url, from url, url from, origin url, origin full url, source page, origine, de, url source",
    "target": "destination, to, destination url, target url, to url, url to, target full url, target page, target, vers, a, url cible, cible",
    "type": "type",
    "anchor": "anchor, anchor text, link text, ancrage, ancre, texte d ancrage, texte d ancre",
    "alt": "alt text, alt, texte alt, texte alternatif",
    "position": "link position, origin position, position, zone, position du lien",
    "follow": "follow, suivre",
    "nofollow": "nofollow",
    "rel": "rel",
    "target_attribute": "target attribute, target, cible",
    "link_path": "link path, chemin du lien",
    "link_origin": "link origin, origine du lien",
    "status_code": "target status code, target status, status code, code http, code de statut",
    "status": "status, statut",
    "size": "size bytes, size, taille octets",
    **{name: name.replace("_", " ") for name in ("qualifying", "block", "heading", "href", "made_by_script")},
}  # fmt: skip

_URL = "address, adresse, url, full url, top pages, pages les plus populaires, page, pages, die haufigsten seiten, paginas principales, landing page, landing page query string, page url, page location, page path, page path and screen class, page path query string, urlpath, path"
PAGES: Names = {
    "url": _URL,
    "status_code": "status code, code http, code de statut",
    "status": "status, statut",
    "content_type": "content type, type de contenu, content, contenu",
    "indexable": "indexability, indexabilite, indexable",
    "title": "title 1, title, titre 1",
    "meta_description": "meta description 1, meta description",
    "h1": "h1 1, h1",
    "language": "language, langue",
    "meta_robots": "meta robots 1, meta robots",
    "x_robots_tag": "x robots tag 1, balise x robots 1",
    "rel_canonical": "canonical link element 1, element de lien en version canonique 1, rel canonical",
    "word_count": "word count, nombre de mots",
    "weight": "size bytes, taille octets, weight",
    "response_time": "response time, temps de reponse",
    "redirect_location": "redirect url, redirect uri, url de redirection, redirect location",
    "depth": "crawl depth, crawl profondeur, profondeur de crawl, depth, level",
    **{name: name.replace("_", " ") for name in (
        "load_time", "outlinks", "parsed_html", "a_tags", "num_h1", "num_img", "num_missing_alt", "robots_txt_denied", "sources",
    )},
}  # fmt: skip

SEARCH_CONSOLE: Names = {
    "url": _URL,
    "clicks": "clicks, clics, klicks, url clicks",
    "impressions": "impressions, impressionen, impresiones",
    "ctr": "ctr, url ctr",
    "position": "position, average position, position moyenne, posicion",
}
URL_ONLY: Names = {"url": _URL}


def plain(text: str) -> str:
    """The result has no capitals, accents or punctuation."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.sub(r"[\W_]+", " ", letters).strip()


def find_columns(header: Sequence[str], names: Names, given: Mapping[str, str]) -> dict[str, int]:
    """The column of each role that has one. `given` holds the user's own choices."""
    free = {plain(name): number for number, name in reversed(list(enumerate(header)))}
    found = {role: free.pop(plain(name)) for role, name in given.items() if role in names and plain(name) in free}
    for role, known in names.items():
        if role not in given and (name := next((name for name in known.split(", ") if name in free), None)):
            found[role] = free.pop(name)
    return found
