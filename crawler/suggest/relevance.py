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
    "constant": -7.4,
    "links_in_prose": 0.78,
    "unlinked_pages": -0.84,
    "is_anchor": 0.15,
    "is_title": 0.19,
    "is_heading": 0.32,
    "share": 0.61,
    "in_name": 0.11,
    "of_name": 0.3,
    "same_spelling": 1.38,
    "is_capitalised": 0.48,
    "has_digit": 1.54,
    "is_plain_word": -0.24,
    "plain_word_rarity": -0.87,
    "characters": 0.26,
    "rarity": 1.38,
    "repeats": -0.34,
    "word_before": 0.34,
    "word_after": 0.21,
    "is_alone_in_line": -4.27,
    "is_in_longer": -0.54,
    "is_joined": -0.59,
    "similarity": 1.29,
    "links_back": 0.55,
    "same_folder": 0.03,
    "origin_links": 0.31,
    "target_links": 0.32,
    "matters_to_origin": 3.01,
}
"""Where authors link in their sentences, a phrase that they leave unlinked time after time is one that they would not link."""
WITHOUT_LINKS_IN_PROSE = {
    "constant": -8.35,
    "links_in_prose": 0.29,
    "unlinked_pages": -0.32,
    "is_anchor": 0.96,
    "is_title": -0.22,
    "is_heading": -0.14,
    "share": 0.66,
    "in_name": 0.39,
    "of_name": 0.65,
    "same_spelling": 1.2,
    "is_capitalised": 0.47,
    "has_digit": 1.09,
    "is_plain_word": -1.2,
    "plain_word_rarity": 0.67,
    "characters": 0.81,
    "rarity": 1.99,
    "repeats": 0.08,
    "word_before": 0.1,
    "word_after": 0.01,
    "is_alone_in_line": -3.59,
    "is_in_longer": -0.69,
    "is_joined": -0.71,
    "similarity": 5.47,
    "links_back": 0.57,
    "same_folder": -0.37,
    "origin_links": 0.11,
    "target_links": 0.49,
    "matters_to_origin": 0.82,
}
_HALFWAY_LINKS_A_PAGE = 0.2
RELATED_WEIGHTS = {
    "constant": -11.0,
    "similarity": 1.51,
    "links_back": 1.3,
    "same_folder": -0.7,
    "origin_links": 0.42,
    "near_the_best": 5.3,
    "has_the_name": 4.32,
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
