"""Cuts many texts at once into words, as arrays of places and hashes.

A mark of punctuation is a word of its own, so that no phrase runs over one unless it has it too. In scripts that are
written without spaces, so is each character.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from crawler.suggest.marked_text import END, HEADING, LINK, NO_PROSE

Hashes = NDArray[np.uint64]
Places = NDArray[np.intp]
SPACE, LETTER, KATAKANA, ACCENT, UNSPACED, HIRAGANA, SIGN = range(7)
"""These are the kinds of character. A run of letters is one word, and so is one of katakana, which spells loanwords."""
BUCKETS = 1 << 20
"""Words are counted by this many values of their hash."""
_BASE = 0x9E3779B97F4A7C15
_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "HANGUL")
_SHORTEST_PLURAL = 4
_FIRST_ASTRAL, _FIRST_ASTRAL_HAN, _LAST_ASTRAL_HAN = 0x10000, 0x20000, 0x3FFFF


@dataclass(frozen=True)
class Words:
    codes: NDArray[np.uint32]
    """These are the characters of all the texts, with a line break after each text."""
    starts: Places
    ends: Places
    hashes: Hashes
    """These are the same whatever the letter case, and with or without a last `s`."""
    spellings: Hashes
    """These tell such forms apart."""
    kinds: NDArray[np.uint8]
    marks: NDArray[np.uint8]
    """This is the code of the mark that each word stands in, or 0."""
    firsts: Places
    """The words of the text numbered n are those from `firsts[n]` up to `firsts[n + 1]`."""

    @cached_property
    def initials(self) -> NDArray[np.uint32]:
        return self.codes[self.starts]

    @property
    def is_capital(self) -> NDArray[np.bool_]:
        differs: NDArray[np.bool_] = _characters()[1][self.initials] != self.initials
        return differs

    def are_plain(self, numbers: Places) -> NDArray[np.bool_]:
        """Say which of these words have, after their first, only small letters. A name such as `mod_ssl` or `GeoJSON` has others."""
        is_odd = (_characters()[1][self.codes] != self.codes) | (self.codes < ord("a"))
        odd = np.flatnonzero(is_odd)
        after_first, end = (np.searchsorted(odd, places) for places in (self.starts[numbers] + 1, self.ends[numbers]))
        are_plain: NDArray[np.bool_] = (after_first == end) & (self.kinds[numbers] == LETTER)
        return are_plain

    @cached_property
    def owners(self) -> Places:
        """Give the number of each word's text."""
        return np.repeat(np.arange(len(self.firsts) - 1), np.diff(self.firsts))


def joined(texts: Sequence[str]) -> str:
    return "\n".join([*texts, ""])


def words_of(texts: Sequence[str]) -> Words:
    text = joined(texts)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    kind_of, folded = _characters()
    kinds = kind_of[codes]
    goes_on = np.zeros(len(codes) + 1, np.bool_)
    goes_on[1:-1] = _continues(kinds[:-1], kinds[1:])
    is_seen = kinds != SPACE
    starts, ends = np.flatnonzero(is_seen & ~goes_on[:-1]), np.flatnonzero(is_seen & ~goes_on[1:]) + 1
    lower = folded[codes]
    is_plural = (lower[ends - 1] == ord("s")) & (ends - starts >= _SHORTEST_PLURAL)
    powers, inverses = _powers(1 << len(codes).bit_length())

    def hashes(characters: NDArray[np.uint32], last: Places) -> Hashes:
        sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(characters * powers[: len(codes)], out=sums[1:])
        return mixed((sums[last] - sums[starts]) * inverses[starts])

    firsts = np.searchsorted(starts, np.cumsum([0, *(len(each) + 1 for each in texts)]))
    found = hashes(lower, ends - is_plural), hashes(codes, ends)
    return Words(codes, starts, ends, *found, kinds[starts], _marks(codes, starts), firsts)


def mixed(values: Hashes) -> Hashes:
    """Spread the bits, so that any of them can number a bucket."""
    values = (values ^ (values >> np.uint64(31))) * np.uint64(_BASE)
    return values ^ (values >> np.uint64(29))


def buckets(hashes: Hashes) -> NDArray[np.int32]:
    return (hashes & np.uint64(BUCKETS - 1)).astype(np.int32)


def _continues(before: NDArray[np.uint8], kinds: NDArray[np.uint8]) -> NDArray[np.bool_]:
    is_run = (kinds == before) & ((kinds == LETTER) | (kinds == KATAKANA))
    in_word: NDArray[np.bool_] = is_run | ((kinds == ACCENT) & (before != SPACE) & (before != SIGN))
    return in_word


def _marks(codes: NDArray[np.uint32], starts: Places) -> NDArray[np.uint8]:
    places = np.flatnonzero((codes <= ord(END)) | (codes == ord("\n")))
    found = np.append(np.uint8(0), codes[places].astype(np.uint8))
    found[~np.isin(found, [ord(LINK), ord(HEADING), ord(NO_PROSE)])] = 0
    marks: NDArray[np.uint8] = found[np.searchsorted(places, starts)]
    return marks


@cache
def _powers(count: int) -> tuple[Hashes, Hashes]:
    """With these, the hash of any piece of a text follows from two sums."""
    first, second = (
        np.cumprod(np.full(count, base, np.uint64), dtype=np.uint64) for base in (_BASE, pow(_BASE, -1, 1 << 64))
    )
    return first, second


@cache
def _characters() -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
    """Give each character's kind, and the character that it counts as."""
    kinds, folded = np.full(0x110000, SIGN, np.uint8), np.arange(0x110000, dtype=np.uint32)
    kinds[_FIRST_ASTRAL_HAN : _LAST_ASTRAL_HAN + 1] = UNSPACED
    characters = list(map(chr, range(_FIRST_ASTRAL)))
    kinds[:_FIRST_ASTRAL] = list(map(_kind, characters))
    folded[:_FIRST_ASTRAL] = list(map(_folded, characters))
    return kinds, folded


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character == "\n":
        return SIGN
    if category[0] == "Z" or category == "Cc" or character in "-‐‑\u200b":
        return SPACE
    # A soft hyphen or a joiner stands inside a word.
    if category[0] not in "LNM" and category != "Cf" and character != "_":
        return SIGN
    script = unicodedata.name(character, "").removeprefix("HALFWIDTH ").partition(" ")[0]
    if script in _UNSPACED_SCRIPTS:
        return ACCENT if category[0] == "M" else UNSPACED
    return KATAKANA if script.startswith("KATAKANA") else HIRAGANA if script == "HIRAGANA" else LETTER


def _folded(character: str) -> int:
    plain = "'" if character == "’" else unicodedata.normalize("NFKC", character).casefold()
    return ord(plain if len(plain) == 1 else character.lower()[0])
