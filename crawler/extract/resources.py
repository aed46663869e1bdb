"""The files that a page is built from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.extract.elements import Elements
from crawler.extract.resolver import PageResolver
from crawler.extract.zones.placement import UNPLACED, Placer, Zoning
from crawler.extract.zones.regions import Regions

# The URL's index, then the extracted resource columns in order.
ResourceRow = tuple[int, str, str | None, str | None, str | None, str | None, str | None]

# For each element, the attributes that name a resource, and its kind.
_SOURCES = {
    "img": (("src", "image"), ("srcset", "image")),
    "script": (("src", "script"),),
    "video": (("src", "video"), ("poster", "image")),
    "audio": (("src", "audio"),),
    "track": (("src", "track"),),
    "iframe": (("src", "frame"),),
    "frame": (("src", "frame"),),
    "embed": (("src", "object"),),
    "object": (("data", "object"),),
}
_TAGS = (*_SOURCES, "source", "link")
_RELS = {
    "stylesheet": "stylesheet",
    "icon": "icon",
    "apple-touch-icon": "icon",
    "apple-touch-icon-precomposed": "icon",
    "mask-icon": "icon",
    "manifest": "manifest",
    "modulepreload": "script",
}
_PRELOADED = {"style": "stylesheet"} | {
    kind: kind for kind in ("image", "script", "font", "video", "audio", "track", "fetch")
}
# A candidate's URL runs to the next white space, so it can hold commas.
_SRCSET_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+|\s[^,]*|$)")


class Use(NamedTuple):
    url_index: int
    kind: str
    element: str | None
    attribute: str
    zoning: Zoning
    """This is the zoning that the rules give it."""
    holder: int
    """The `mem_id` of the element, or of its parent if the element leaves the tree with the code."""


def read_resources(elements: Elements, urls: PageResolver, placer: Placer) -> list[Use]:
    uses = []
    for node in elements.named(_TAGS):
        attributes = node.attributes
        for attribute, kind in _sources(node, attributes):
            value = attributes.get(attribute) or ""
            for href in _SRCSET_CANDIDATE.findall(value.strip(" \t\r\n\f,")) if attribute == "srcset" else (value,):
                if not href.startswith("data:") and (address := urls.try_resolve(href)):
                    holder = node.parent if node.tag in ("script", "iframe") and node.parent else node
                    zoning = placer.of(node).zoning
                    uses.append(Use(urls.index(address), kind, node.tag, attribute, zoning, holder.mem_id))
    return uses


def resource_rows(uses: list[Use], elements: Elements, regions: Regions) -> list[ResourceRow]:
    def zoning_of(use: Use) -> Zoning:
        is_detected = use.zoning is UNPLACED and regions.parts
        return regions.zoning_at(elements.numbers.get(use.holder, 0)) if is_detected else use.zoning

    return [(*use[:4], *zoning_of(use)) for use in uses]


def _sources(node: LexborNode, attributes: dict[str, str | None]) -> Iterator[tuple[str, str]]:
    if node.tag == "link":
        rels = (attributes.get("rel") or "").lower().split()
        if kind := next((_RELS[rel] for rel in rels if rel in _RELS), None):
            yield "href", kind
        elif "preload" in rels or "prefetch" in rels:
            yield "href", _PRELOADED.get((attributes.get("as") or "").lower(), "other")
    elif node.tag == "source":
        yield "srcset", "image"
        yield "src", "audio" if node.parent and node.parent.tag == "audio" else "video"
    else:
        yield from _SOURCES.get(node.tag or "", ())
