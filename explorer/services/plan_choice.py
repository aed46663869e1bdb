"""Chooses the links of a plan from the suggestions."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_RELEVANCE_STEPS = (0.5, 0.3, 0.15, 0.07)
"""A link below one of these is chosen only once those above it have run out, whatever it would gain."""
LEAST_RELEVANCE = _RELEVANCE_STEPS[-1]
_OF_AN_ORIGIN, _OF_A_TARGET, _OF_AN_ANCHOR = 3, 3, 2


class Candidate(NamedTuple):
    """These are fields of the dataset `suggestions`."""

    origin: str
    target: str
    anchor: str | None
    context: str | None
    basis: str
    relevance: float
    gain: float


def choose(candidates: Iterable[Candidate], limit: int) -> list[Candidate]:
    """Take the best link again and again, but only a few for each page and anchor, and each sentence once."""

    def rank(link: Candidate) -> tuple[bool, int, float]:
        """A related page has no words to link, so it comes only after the links that have them."""
        return link.anchor is None, sum(link.relevance < step for step in _RELEVANCE_STEPS), -link.relevance * link.gain

    chosen: list[Candidate] = []
    used: Counter[tuple[str, str]] = Counter()
    for link in sorted(candidates, key=rank):
        room = {("origin", link.origin): _OF_AN_ORIGIN, ("target", link.target): _OF_A_TARGET}
        if link.anchor and link.context:
            room |= {("anchor", link.anchor.casefold()): _OF_AN_ANCHOR, ("sentence", link.context.casefold()): 1}
        if all(used[key] < most for key, most in room.items()):
            used.update(room.keys())
            chosen.append(link)
            if len(chosen) == limit:
                break
    return chosen
