"""What a page's `<a>` elements say, before their hrefs are resolved. What pages share is read once."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.extract.accessible_names import AccessibleNames
from crawler.extract.document import fold, text_of
from crawler.extract.elements import Elements
from crawler.extract.zones.placement import Placement, Placer, Zoning

# Plain tuples, for speed.
Tag = tuple[Any, ...]
TAG = (
    "block", "href", "follow", "nofollow", "sponsored", "ugc", "anchor", "anchor_source", "accessible_name",
    "target_attribute", "rel", "element", "attribute", "made_by_script",
)  # fmt: skip
_SHARED = frozenset(("header", "footer", "nav", "aside"))
_READ = frozenset(("a", "h1", "h2", "h3", "h4", "h5", "h6", *_SHARED))
_MAX_HEADING = 500
_KEPT_CHARACTERS = 4_000_000


@dataclass(slots=True)
class Tags:
    linking: list[Tag] = field(default_factory=list)
    """These are the tags that have an href."""
    headings: list[str | None] = field(default_factory=list)
    """The last one before each of them."""
    zonings: list[Zoning] = field(default_factory=list)
    """These are the zonings that the rules give those tags."""
    last_heading: str | None = None
    count: int = 0
    without_href: list[int] = field(default_factory=list)
    """The places of the others among all of the `<a>` elements."""

    def add(self, block: "Tags") -> None:
        self.linking += block.linking
        self.headings += [heading or self.last_heading for heading in block.headings]
        self.last_heading = block.last_heading or self.last_heading
        self.zonings += block.zonings
        self.without_href += [self.count + place for place in block.without_href]
        self.count += block.count

    def numbers(self, elements: Elements) -> list[int]:
        """The places in the order of the document of those that have an href."""
        numbers, others = elements.numbers_of("a"), set(self.without_href)
        return [number for place, number in enumerate(numbers) if place not in others] if others else numbers


class TagReader:
    """One reader serves pages with the same zone rules. It recognises, by its HTML, a link, heading or block that it has read."""

    def __init__(self) -> None:
        self._links: dict[str, Tag] = {}
        self._headings: dict[str, str] = {}
        self._blocks: dict[tuple[Placement, str], tuple[Tags, int]] = {}
        self._characters = 0

    def read(self, elements: Elements, placer: Placer) -> Tags:
        return self._read(elements.named(_READ), placer, AccessibleNames(elements.tree), is_in_block=False)

    def _read(self, nodes: list[LexborNode], placer: Placer, names: AccessibleNames, is_in_block: bool) -> Tags:
        tags, remaining = Tags(), iter(nodes)
        for node in remaining:
            if (name := node.tag) == "a":
                tags.count += 1
                if (link := self._links.get(html := node.html or "")) is None:
                    lookups = names.lookups
                    link = _link(node, html, names)
                    if names.lookups == lookups:
                        self._make_room(html)
                        self._links[html] = link
                if link:
                    place = placer.of(node)
                    tags.linking.append((place.block,) + link)  # noqa: RUF005
                    tags.headings.append(tags.last_heading)
                    tags.zonings.append(place.zoning)
                else:
                    tags.without_href.append(tags.count - 1)
            elif name not in _SHARED:
                if (heading := self._headings.get(html := node.html or "")) is None:
                    self._make_room(html)
                    heading = self._headings[html] = (text_of(node) or "")[:_MAX_HEADING]
                tags.last_heading = heading or tags.last_heading
            elif not is_in_block:
                block, size = self._block(node, placer, names)
                tags.add(block)
                next(islice(remaining, size, size), None)
        return tags

    def _block(self, block: LexborNode, placer: Placer, names: AccessibleNames) -> tuple[Tags, int]:
        """The result has the block's tags, and the number of elements inside it that are read."""
        key = (placer.of(block), html := block.html or "")
        if key not in self._blocks:
            inside = [node for node in block.traverse() if node.tag in _READ][1:]
            lookups = names.lookups
            tags = self._read(inside, placer, names, is_in_block=True)
            if names.lookups != lookups:
                return tags, len(inside)
            self._make_room(html)
            self._blocks[key] = (tags, len(inside))
        return self._blocks[key]

    def _make_room(self, html: str) -> None:
        self._characters += len(html)
        if self._characters > _KEPT_CHARACTERS:
            for known in (self._links, self._headings, self._blocks):
                known.clear()
            self._characters = len(html)


def _link(node: LexborNode, html: str, names: AccessibleNames) -> Tag:
    """The part of a tag from its href on. Empty if it has none."""
    attributes = node.attributes
    if not (href := attributes.get("href")):
        return ()
    rel, text = attributes.get("rel"), text_of(node)
    anchor = text or _image_alt(node)
    source = "text" if text else "image_alt" if anchor else "none"
    name = names.of_link(node, attributes, html, text)
    return (href, *rel_flags(rel), anchor, source, name, attributes.get("target"), rel, "a", "href", False)


@lru_cache(maxsize=1000)
def rel_flags(rel: str | None) -> tuple[bool, bool, bool, bool]:
    tokens = re.split(r"[\s,]+", (rel or "").lower())
    nofollow, sponsored, ugc = "nofollow" in tokens, "sponsored" in tokens, "ugc" in tokens
    return not (nofollow or sponsored or ugc), nofollow, sponsored, ugc


def _image_alt(link: LexborNode) -> str | None:
    return next(filter(None, (fold(node.attrs.get("alt")) for node in link.traverse() if node.tag == "img")), None)
