"""How likely it is that the site's authors would make a link, as a logistic regression on what speaks for it.

`python -m tests.benchmarks.suggestion_weights` fits the weights, on links that were hidden from real sites.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from crawler.suggest.arrays import Numbers
from crawler.suggest.mentions import Mentions
from crawler.suggest.phrases import Meanings

Evidence = dict[str, NDArray[Any]]
WITH_LINKS_IN_PROSE = {
    "constant": -6.85,
    "links_in_prose": 0.82,
    "unlinked_pages": -0.88,
    "is_anchor": 0.1,
    "is_title": 0.22,
    "is_heading": 0.27,
    "share": 0.58,
    "in_name": 0.17,
    "of_name": 0.26,
    "same_spelling": 1.25,
    "is_capitalised": 0.75,
    "has_digit": 1.49,
    "is_plain_word": -0.24,
    "plain_word_rarity": -0.95,
    "characters": 0.22,
    "rarity": 1.28,
    "repeats": -0.35,
    "word_before": 0.25,
    "word_after": 0.12,
    "is_alone_in_line": -4.37,
    "is_in_longer": -0.91,
    "is_joined": -0.59,
    "similarity": 1.32,
    "links_back": 0.56,
    "same_folder": 0.33,
    "origin_links": 0.27,
    "target_links": 0.27,
    "matters_to_origin": 2.89,
}
"""Where authors link in their sentences, a phrase that they leave unlinked time after time is one that they would not link."""
WITHOUT_LINKS_IN_PROSE = {
    "constant": -8.39,
    "links_in_prose": 0.28,
    "unlinked_pages": -0.35,
    "is_anchor": 0.96,
    "is_title": -0.27,
    "is_heading": 0.08,
    "share": 0.65,
    "in_name": 0.66,
    "of_name": 0.36,
    "same_spelling": 1.09,
    "is_capitalised": 0.57,
    "has_digit": 1.08,
    "is_plain_word": -1.29,
    "plain_word_rarity": 0.79,
    "characters": 0.76,
    "rarity": 1.86,
    "repeats": 0.07,
    "word_before": 0.06,
    "word_after": -0.01,
    "is_alone_in_line": -3.1,
    "is_in_longer": -0.98,
    "is_joined": -0.61,
    "similarity": 5.5,
    "links_back": 0.63,
    "same_folder": -0.32,
    "origin_links": 0.1,
    "target_links": 0.5,
    "matters_to_origin": 0.77,
}
_HALFWAY_LINKS_A_PAGE = 0.2
RELATED_WEIGHTS = {
    "constant": -11.0,
    "similarity": 1.5,
    "links_back": 1.29,
    "same_folder": -0.72,
    "origin_links": 0.41,
    "near_the_best": 5.34,
    "has_the_name": 4.27,
}


def phrase_weights(links_in_prose_a_page: float) -> dict[str, float]:
    share = 1 - 0.5 ** (links_in_prose_a_page / _HALFWAY_LINKS_A_PAGE)
    return {
        name: share * WITH_LINKS_IN_PROSE.get(name, 0) + (1 - share) * WITHOUT_LINKS_IN_PROSE.get(name, 0)
        for name in WITH_LINKS_IN_PROSE | WITHOUT_LINKS_IN_PROSE
    }


def phrase_evidence(
    mentions: Mentions, meanings: Meanings, in_prose: Numbers, unlinked: Numbers, rarity: Numbers
) -> Evidence:
    """`in_prose` counts the pages that link each meaning in a sentence, and `unlinked` those that have it with no link."""
    rare = rarity[meanings.rarest_terms] / rarity.max()
    return {
        "constant": np.ones(len(unlinked), np.float32),
        "links_in_prose": np.log(in_prose + 0.3),
        "unlinked_pages": np.log(unlinked),
        "is_anchor": meanings.in_content + meanings.in_template > 0,
        "is_title": meanings.as_title > 0,
        "is_heading": meanings.as_heading > 0,
        "share": np.log(meanings.share),
        "in_name": meanings.in_name,
        "of_name": meanings.of_name,
        "same_spelling": mentions.spellings == meanings.spellings,
        "is_capitalised": mentions.is_capitalised,
        "has_digit": mentions.has_digit,
        "is_plain_word": mentions.is_plain_word,
        "plain_word_rarity": mentions.is_plain_word * rare,
        "characters": np.log(mentions.ends - mentions.starts),
        "rarity": rare,
        "repeats": np.log(mentions.repeats),
        "word_before": mentions.word_before,
        "word_after": mentions.word_after,
        "is_alone_in_line": mentions.line_words <= mentions.lengths + 2,
        "is_in_longer": mentions.is_in_longer,
        "is_joined": mentions.is_joined,
    }


def score(evidence: Evidence, weights: Mapping[str, float]) -> Numbers:
    """Evidence that is not given counts as none."""
    total = np.zeros(len(evidence["constant"]), np.float32)
    for name, values in evidence.items():
        total += np.float32(weights.get(name, 0)) * values
    chance: Numbers = expit(total)
    return chance
