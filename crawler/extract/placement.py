"""Where on its page an element is: its zone and its block."""

import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.settings import Zones
from crawler.store.fields import POSITIONS

_LANDMARKS = frozenset(("header", "footer", "nav", "aside", "main"))
_CONTAINERS = _LANDMARKS | {
    "article",
    "section",
    "form",
    "table",
    "ul",
    "ol",
    "dl",
    "menu",
    "details",
    "dialog",
}
# Their ids name the content, such as a chapter, and so differ from page to page.
_CONTENT_IDS = frozenset(("article", "section", "details", "table", "dl"))
# Names with digits are mostly generated or page-specific, and states come and go.
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]{0,39}")
_STATE = re.compile(
    r"^(is|has|js)[-_]|(^|[-_])(active|current|selected|open|show|expanded|collapsed|hidden|first|last|odd|even)"
    r"($|[-_])",
    re.IGNORECASE,
)
_BLOCK_STEPS = 2
# With this on each match, an element's place and HTML decide all places inside it. No HTML can spell the name.
_MARK = "zone rule"


class Place(NamedTuple):
    position: str
    rule: str | None
    """The selector that chose the position."""
    block: str
    landmark: str | None
    steps: tuple[str, ...]


_PAGE = Place("main", None, "body", None, ())


class Placement:
    """Places the elements of one tree. Each ancestor is looked at once, however many links it holds."""

    def __init__(self, tree: LexborHTMLParser, zones: Zones) -> None:
        self._closest = zones.resolve == "closest"
        self._places: dict[int, Place] = {}
        self._matches: dict[int, tuple[str, str]] = {}
        rules = zones.rules if self._closest else sorted(zones.rules, key=lambda rule: POSITIONS.index(rule[0]))
        for number, rule in enumerate(rules):
            for node in tree.css(rule[1]):
                if self._matches.setdefault(node.mem_id, rule) is rule:
                    node.attrs[_MARK] = str(number)

    def of(self, element: LexborNode) -> Place:
        places = self._places
        unplaced = []
        node = element.parent
        while node is not None and (known := places.get(node.mem_id)) is None:
            unplaced.append(node)
            node = node.parent
        place = _PAGE if node is None or known is None else known
        for node in reversed(unplaced):
            tag = node.tag
            if tag == "div" or tag in _CONTAINERS:
                attributes = node.attrs
                place = _enter(place, tag, attributes.get("id"), attributes.get("class"))
            if rule := self._matches.get(node.mem_id):
                place = self._apply(place, rule)
            places[node.mem_id] = place
        rule = self._matches.get(element.mem_id)
        return self._apply(place, rule) if rule else place

    def _apply(self, place: Place, rule: tuple[str, str]) -> Place:
        position, selector = rule
        if self._closest or POSITIONS.index(position) <= POSITIONS.index(place.position):
            return place._replace(position=position, rule=selector)
        return place


@lru_cache(maxsize=20_000)
def _enter(place: Place, tag: str, element_id: str | None, classes: str | None) -> Place:
    """The place inside a container: its outermost landmark, and the nearest containers that have names."""
    names = [] if tag in _CONTENT_IDS or not element_id else [("#", element_id)]
    names += [(".", name) for name in (classes or "").split()]
    step = tag + next((sign + name for sign, name in names if _is_stable(name)), "")
    if place.landmark is None and tag in _LANDMARKS:
        return place._replace(block=step, landmark=step, steps=())
    if step == "div" or place.steps[-1:] == (step,):
        return place
    steps = (*place.steps, step)[-_BLOCK_STEPS:]
    return place._replace(block=" ".join(filter(None, (place.landmark, *steps))), steps=steps)


def _is_stable(name: str) -> bool:
    return _PLAIN_NAME.fullmatch(name) is not None and not _STATE.search(name)
