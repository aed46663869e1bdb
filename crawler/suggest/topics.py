"""What each page is about, as TF-IDF weights of its words, and which pages are about the same."""

from collections.abc import Iterator, Sequence
from math import isqrt

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from crawler.analyse.graph import Ids, is_first_of_run
from crawler.suggest.arrays import Numbers, best_in_groups
from crawler.suggest.words import BUCKETS, HIRAGANA, SIGN, UNSPACED, Words, buckets, mixed

Vectors = csr_array[np.float32]
# A small site can afford all of its terms. On a large one these limits keep the work in step with the number of pages.
_TERMS_IN_ALL, _FEWEST_TERMS = 3_000_000, 120
_COMPARISONS_IN_ALL, _FEWEST_SOUGHT = 300_000_000, 40
_TERMS_AT_ONCE = 2_000_000


def terms_of(words: Words) -> NDArray[np.int32]:
    """Give the bucket of the term that starts at each word. Without spaces, a term is a pair of characters."""
    is_character = (words.kinds == UNSPACED) | (words.kinds == HIRAGANA)
    hashes = words.hashes.copy()
    pairs = np.flatnonzero(is_character[:-1] & is_character[1:])
    hashes[pairs] = mixed(mixed(hashes[pairs]) + words.hashes[pairs + 1])
    return buckets(hashes)


def term_counts(words: Words) -> Vectors:
    """Give a row for each text."""
    counted = words.kinds != SIGN
    places = (words.owners[counted].astype(np.int32), terms_of(words)[counted])
    return csr_array((np.ones(counted.sum(), np.float32), places), (len(words.firsts) - 1, BUCKETS))


def rarities(pages_with_term: NDArray[np.int64], pages: int) -> Numbers:
    return np.log((pages + 1) / (pages_with_term + 0.5)).astype(np.float32)


def vectors_of(words: Words, rarity: Numbers, is_shared: NDArray[np.bool_], site_pages: int) -> Vectors:
    """A term that only one page has relates it to no other, and so is left out."""
    vectors = term_counts(words)
    vectors.data = (1 + np.log(vectors.data)) * rarity[vectors.indices] * is_shared[vectors.indices]
    return _of_length_one(_best_of_rows(vectors, max(_TERMS_IN_ALL // site_pages, _FEWEST_TERMS)))


class Topics:
    def __init__(self, parts: Sequence[Vectors], pages: Ids, size: int) -> None:
        """The parts have a row for each of the pages. Every other id below `size` gets an empty one."""
        self._vectors: Vectors = vstack([*parts, csr_array((1, BUCKETS), dtype=np.float32)], "csr")
        self._pages, self._rows = pages, np.full(size, len(pages), np.int32)
        self._rows[pages] = np.arange(len(pages))

    def similarity(self, first: Ids, second: Ids) -> Numbers:
        similar, sizes = np.zeros(len(first), np.float32), np.diff(self._vectors.indptr)
        for part in _slices(sizes[self._rows[first]] + sizes[self._rows[second]]):
            one, other = (self._vectors[self._rows[pages[part]]] for pages in (first, second))
            similar[part] = one.multiply(other).sum(axis=1)
        return similar

    def closeness(self, pages: Ids, terms: Vectors) -> Numbers:
        """Say how much each row of terms counts on its page."""
        cells = terms.tocoo()
        return np.bincount(cells.row, cells.data * self.weights(pages[cells.row], cells.col), len(pages)).astype(
            np.float32
        )

    def weights(self, pages: Ids, terms: NDArray[np.int32]) -> Numbers:
        """Say how much each term counts on its page."""
        return np.asarray(self._vectors[self._rows[pages], terms]) if len(pages) else np.zeros(0, np.float32)

    def neighbours(self, pages: Ids) -> Iterator[tuple[Ids, Ids, Numbers]]:
        """Give pairs of one of the pages and another page, with a rough similarity. All of a page's pairs come at once."""
        # They are sought by each page's best terms, among the pages for which each term counts most.
        count = max(isqrt(_COMPARISONS_IN_ALL // max(len(self._pages), 1)), _FEWEST_SOUGHT)
        by_term = _best_of_rows(self._vectors.T.tocsr(), count)
        for part in _slices(np.full(len(pages), min(count**2, len(self._pages)) + count)):
            pairs = (_best_of_rows(self._vectors[self._rows[pages[part]]], count) @ by_term).tocoo()
            yield pages[part][pairs.row], self._pages[pairs.col], pairs.data


def _slices(sizes: NDArray[np.integer]) -> Iterator[slice]:
    """Cut rows of these sizes into runs that fit in memory."""
    firsts = np.flatnonzero(is_first_of_run(np.cumsum(sizes) // _TERMS_AT_ONCE))
    return map(slice, firsts, [*firsts[1:], len(sizes)])


def _of_length_one(vectors: Vectors) -> Vectors:
    vectors.data /= np.repeat(np.sqrt(vectors.multiply(vectors).sum(axis=1)), np.diff(vectors.indptr))
    return vectors


def _best_of_rows(matrix: Vectors, count: int) -> Vectors:
    sizes = np.diff(matrix.indptr)
    for part in _slices(sizes):
        values = matrix.data[matrix.indptr[part.start] : matrix.indptr[part.stop]]
        values[~best_in_groups(np.repeat(np.arange(len(sizes[part])), sizes[part]), values, count)] = 0
    matrix.eliminate_zeros()
    return matrix
