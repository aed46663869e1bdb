"""What a page's `<a>` elements say, before their hrefs are resolved. Blocks that pages share are read once."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.document import fold, text_of
from crawler.extract.placement import Placement

# Plain tuples, for speed.
Tag = tuple[Any, ...]
TAG = (
    "href", "follow", "nofollow", "sponsored", "ugc", "anchor", "position", "block", "rule", "target_attribute", "rel",
    "element", "attribute", "made_by_script",
)  # fmt: skip
_SHARED = frozenset(("header", "footer", "nav", "aside"))
_SELECTOR = f":is(a, h1, h2, h3, h4, h5, h6, {', '.join(_SHARED)})"
_MAX_HEADING = 500
_KEPT_CHARACTERS = 4_000_000


@dataclass(slots=True)
class Tags:
    linking: list[Tag] = field(default_factory=list)
    """Those that have an href."""
    headings: list[str | None] = field(default_factory=list)
    """The last one before each of them."""
    last_heading: str | None = None
    count: int = 0

    def add(self, block: "Tags") -> None:
        self.linking += block.linking
        self.headings += [heading or self.last_heading for heading in block.headings]
        self.last_heading = block.last_heading or self.last_heading
        self.count += block.count


_Block = tuple[Tags, int]
"""With the number of elements inside it that the selector finds."""


class TagReader:
    """For pages with the same zone rules."""

    def __init__(self) -> None:
        self._blocks: dict[object, _Block] = {}
        self._characters = 0

    def read(self, tree: LexborHTMLParser, placement: Placement) -> Tags:
        def read_block(block: LexborNode) -> _Block:
            key = (placement.of(block), html := block.html or "")
            if key not in self._blocks:
                if (characters := self._characters + len(html)) > _KEPT_CHARACTERS:
                    self._blocks.clear()
                self._characters = characters if self._blocks else len(html)
                inside = [node for node in block.css(_SELECTOR) if node.mem_id != block.mem_id]
                self._blocks[key] = (_read(inside, placement), len(inside))
            return self._blocks[key]

        return _read(tree.css(_SELECTOR), placement, read_block)


def _read(
    nodes: list[LexborNode], placement: Placement, read_block: Callable[[LexborNode], _Block] | None = None
) -> Tags:
    tags, remaining = Tags(), iter(nodes)
    for node in remaining:
        if (name := node.tag) == "a":
            tags.count += 1
            attributes = node.attributes
            if href := attributes.get("href"):
                rel, (position, rule, block, _, _) = attributes.get("rel"), placement.of(node)
                anchor, opens_in = text_of(node) or _image_alt(node), attributes.get("target")
                tags.linking.append(
                    (href, *rel_flags(rel), anchor, position, block, rule, opens_in, rel, "a", "href", False)
                )
                tags.headings.append(tags.last_heading)
        elif name not in _SHARED:
            tags.last_heading = (text_of(node) or "")[:_MAX_HEADING] or tags.last_heading
        elif read_block:
            known, size = read_block(node)
            tags.add(known)
            next(islice(remaining, size, size), None)
    return tags


@lru_cache(maxsize=1000)
def rel_flags(rel: str | None) -> tuple[bool, bool, bool, bool]:
    tokens = re.split(r"[\s,]+", (rel or "").lower())
    nofollow, sponsored, ugc = "nofollow" in tokens, "sponsored" in tokens, "ugc" in tokens
    return not (nofollow or sponsored or ugc), nofollow, sponsored, ugc


def _image_alt(link: LexborNode) -> str | None:
    return next(filter(None, (fold(node.attrs.get("alt")) for node in link.traverse() if node.tag == "img")), None)
