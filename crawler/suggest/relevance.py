"""How likely it is that the site's authors would make a link, as a logistic regression on what speaks for it.

`python -m tests.benchmarks.suggestion_weights` fits the weights, on links that were hidden from real sites.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from crawler.analyse.graph import Ids
from crawler.suggest.arrays import Numbers
from crawler.suggest.mentions import Mentions
from crawler.suggest.phrases import Meanings
from crawler.suggest.site import Site
from crawler.suggest.topics import Topics

Evidence = dict[str, NDArray[Any]]
PHRASE_WEIGHTS = {
    "constant": -5.99,
    "linked_share": 0.01,
    "unlinked_pages": -0.91,
    "is_anchor": -0.88,
    "anchor_links": 0.97,
    "in_template": 0.01,
    "is_title": -0.2,
    "is_heading": 0.26,
    "is_only_heading": -1.61,
    "share": 0.67,
    "same_spelling": 1.48,
    "is_capitalised": 0.9,
    "has_digit": 1.53,
    "is_one_word": 0.18,
    "characters": 0.29,
    "rarity": 0.69,
    "repeats": -0.33,
    "word_before": 0.26,
    "word_after": 0.12,
    "is_alone_in_line": -4.44,
    "is_in_longer": -0.53,
    "is_joined": -0.58,
    "similarity": 1.41,
    "links_back": 0.47,
    "same_folder": 0.49,
    "origin_links": 0.27,
    "target_links": 0.21,
    "matters_to_origin": 1.34,
}
RELATED_WEIGHTS = {"constant": 0.0, "similarity": 1.0}


class ContentLinks(NamedTuple):
    """This counts, by URL id, the links in the content that leave each page and that arrive at it."""

    leaving: Numbers
    arriving: Numbers


def phrase_evidence(mentions: Mentions, meanings: Meanings, unlinked: Numbers, rarity: Numbers) -> Evidence:
    """The rows of the three line up. `unlinked` counts the pages that have the phrase and no link to its target."""
    is_anchor = meanings.in_content > 0
    return {
        "constant": np.ones(len(unlinked), np.float32),
        "linked_share": np.log((meanings.in_content + 0.3) / (meanings.in_content + unlinked + 1)),
        "unlinked_pages": np.log(unlinked),
        "is_anchor": is_anchor,
        "anchor_links": np.log1p(meanings.in_content),
        "in_template": meanings.in_template > 0,
        "is_title": meanings.as_title > 0,
        "is_heading": meanings.as_heading > 0,
        "is_only_heading": (meanings.as_title + meanings.in_content + meanings.in_template) == 0,
        "share": np.log(meanings.share),
        "same_spelling": mentions.spellings == meanings.spellings,
        "is_capitalised": mentions.is_capitalised,
        "has_digit": mentions.has_digit,
        "is_one_word": mentions.lengths == 1,
        "characters": np.log(mentions.ends - mentions.starts),
        "rarity": rarity[meanings.rarest_terms] / rarity.max(),
        "repeats": np.log(mentions.repeats),
        "word_before": mentions.word_before,
        "word_after": mentions.word_after,
        "is_alone_in_line": mentions.line_words <= mentions.lengths + 2,
        "is_in_longer": mentions.is_in_longer,
        "is_joined": mentions.is_joined,
    }


def pair_evidence(origins: Ids, targets: Ids, site: Site, topics: Topics, links: ContentLinks) -> Evidence:
    return {
        "constant": np.ones(len(origins), np.float32),
        "similarity": np.sqrt(topics.similarity(origins, targets)),
        "links_back": site.has_link(targets, origins),
        "same_folder": site.folders[origins] == site.folders[targets],
        "origin_links": np.log1p(links.leaving[origins]),
        "target_links": np.log1p(links.arriving[targets]),
    }


def score(evidence: Evidence, weights: Mapping[str, float]) -> Numbers:
    """Evidence that is not given counts as none."""
    total = np.zeros(len(evidence["constant"]), np.float32)
    for name, values in evidence.items():
        total += np.float32(weights.get(name, 0)) * values
    chance: Numbers = expit(total)
    return chance
