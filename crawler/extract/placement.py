"""Where on its page an element is: its zone and its block."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.extract.elements import Elements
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
    "div",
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
_CACHED = 20_000
# With this on each match, an element's place and HTML decide all places inside it. No HTML can spell the name.
_MARK = "zone rule"


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """Hashed by identity, which is quick. The caches below give the same object for the same way to a place."""

    position: str
    rule: str | None
    """The selector that chose the position."""
    block: str
    landmark: str | None
    steps: tuple[str, ...]


class Rule(NamedTuple):
    position: str
    selector: str
    yields: bool
    """Whether an outer zone of a higher priority goes before it."""


_PAGE = Place("main", None, "body", None, ())


def ordered_rules(zones: Zones) -> list[Rule]:
    """Of those that match one element, the first counts."""
    by_priority = zones.resolve == "priority"
    rules = [Rule(position, selector, by_priority) for position, selector in zones.rules]
    return sorted(rules, key=lambda rule: POSITIONS.index(rule.position)) if by_priority else rules


class Placement:
    """Places the elements of one tree. Each ancestor is looked at once, however many links it holds."""

    def __init__(self, elements: Elements, rules: list[Rule]) -> None:
        self._places: dict[int, Place] = {}
        self._matches: dict[int, Rule] = {}
        for number, rule in enumerate(rules):
            for node in elements.matching(rule.selector):
                if self._matches.setdefault(node.mem_id, rule) is rule:
                    node.attrs[_MARK] = str(number)

    def of(self, element: LexborNode) -> Place:
        places, matches = self._places, self._matches
        unplaced = []
        node, place = element.parent, _PAGE
        while node is not None:
            if known := places.get(key := node.mem_id):
                place = known
                break
            unplaced.append((key, node))
            node = node.parent
        while unplaced:
            key, node = unplaced.pop()
            if (tag := node.tag) in _CONTAINERS:
                place = _enter(place, tag, None if tag in _CONTENT_IDS else node.id, node.attrs.get("class"))
            if key in matches:
                place = _apply(place, matches[key])
            places[key] = place
        rule = matches.get(element.mem_id)
        return _apply(place, rule) if rule else place


@lru_cache(maxsize=_CACHED)
def _apply(place: Place, rule: Rule) -> Place:
    if rule.yields and POSITIONS.index(rule.position) > POSITIONS.index(place.position):
        return place
    return replace(place, position=rule.position, rule=rule.selector)


@lru_cache(maxsize=_CACHED)
def _enter(place: Place, tag: str, element_id: str | None, classes: str | None) -> Place:
    """The place inside a container: its outermost landmark, and the nearest containers that have names."""
    names = [("#", element_id)] if element_id else []
    names += [(".", name) for name in (classes or "").split()]
    step = tag + next((sign + name for sign, name in names if _is_stable(name)), "")
    if place.landmark is None and tag in _LANDMARKS:
        return replace(place, block=step, landmark=step, steps=())
    if step == "div" or place.steps[-1:] == (step,):
        return place
    steps = (*place.steps, step)[-_BLOCK_STEPS:]
    return replace(place, block=" ".join(filter(None, (place.landmark, *steps))), steps=steps)


def _is_stable(name: str) -> bool:
    return _PLAIN_NAME.fullmatch(name) is not None and not _STATE.search(name)
