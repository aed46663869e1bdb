"""What a screen reader calls a link. This follows the W3C's name computation as far as HTML without its style sheets allows."""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.document import BREAKS, fold

# Without one of these inside it, a link's content is its text, which has been read already.
# Each pattern starts with a fixed character, which Python can skip ahead to.
_MEDIA = re.compile("<(?:img|svg|input)")
_NAMING_ATTRIBUTE = re.compile(" (?:aria-|hidden|style=|title=)")
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse))", re.IGNORECASE)
_UNSPOKEN = frozenset(("desc", "metadata", "defs", "template"))
# An unclosed tag can nest deeper than Python can recurse.
_MAX_DEPTH = 100
# Any number of links can name the same element, and that can be the whole page.
_MAX_LABEL = 500
_Attributes = dict[str, str | None]


class AccessibleNames:
    """One of these serves one page, since `aria-labelledby` names other elements of it."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._labels: dict[str, str] = {}
        self.lookups = 0
        """This rises whenever a name depends on the rest of the page, and so can't be kept for the next one."""

    def of_link(self, link: LexborNode, attributes: _Attributes, html: str, text: str | None) -> str | None:
        """A link in a closed menu has the name that it will have once it is shown."""
        if "aria-" in html:
            if _is_aria_hidden(attributes):
                return None
            if name := self._labelled_by(attributes) or fold(attributes.get("aria-label")):
                return name
        inside = html.find(">")
        if _NAMING_ATTRIBUTE.search(html, inside) or _MEDIA.search(html, inside):
            text = fold(self._content(link, 0, is_label=False, with_hidden=False))
        return text or fold(attributes.get("title"))

    @cached_property
    def _by_id(self) -> dict[str | None, LexborNode]:
        return {node.id: node for node in reversed(self._tree.css("[id]"))}

    def _labelled_by(self, attributes: _Attributes) -> str | None:
        if not (ids := attributes.get("aria-labelledby")):
            return None
        self.lookups += 1
        return fold(" ".join(map(self._label, ids.split()))[:_MAX_LABEL])

    def _label(self, name: str) -> str:
        if name not in self._labels:
            text = None
            if (node := self._by_id.get(name)) is not None:
                # A hidden element can be a label, and then all that is in it counts.
                text = fold(self._name(node, 0, is_label=True, with_hidden=_is_in_hidden(node)))
            self._labels[name] = (text or "")[:_MAX_LABEL]
        return self._labels[name]

    def _name(self, node: LexborNode, depth: int, is_label: bool, with_hidden: bool) -> str:
        attributes, tag = node.attributes, node.tag
        if tag in _UNSPOKEN or (not with_hidden and _is_hidden(attributes)):
            return ""
        # A label's own label is not followed, so there are no circles.
        if name := (not is_label and self._labelled_by(attributes)) or fold(attributes.get("aria-label")):
            return f" {name} "
        if tag == "img" and attributes.get("role") in ("none", "presentation"):
            return ""
        if tag in ("img", "input") and "alt" in attributes:
            return f" {attributes['alt']} " if attributes["alt"] else ""
        if tag == "input" and attributes.get("type") != "hidden" and (value := attributes.get("value")):
            return f" {value} "
        if tag == "svg" and (title := next((child for child in node.iter() if child.tag == "title"), None)):
            return f" {title.text()} "
        content = self._content(node, depth, is_label, with_hidden)
        if not content.strip() and (tooltip := attributes.get("title")):
            return f" {tooltip} "
        return f" {content} " if tag in BREAKS or tag == "svg" else content

    def _content(self, node: LexborNode, depth: int, is_label: bool, with_hidden: bool) -> str:
        if depth > _MAX_DEPTH:
            return node.text()
        return "".join(
            self._name(child, depth + 1, is_label, with_hidden) if child.is_element_node else child.text_content or ""
            for child in node.iter(include_text=True)
        )


def _is_aria_hidden(attributes: _Attributes) -> bool:
    return (attributes.get("aria-hidden") or "").lower() == "true"


def _is_hidden(attributes: _Attributes) -> bool:
    style = attributes.get("style")
    return "hidden" in attributes or _is_aria_hidden(attributes) or bool(style and _HIDING_STYLE.search(style))


def _is_in_hidden(node: LexborNode | None) -> bool:
    while node is not None and node.is_element_node:
        if _is_hidden(node.attributes):
            return True
        node = node.parent
    return False
