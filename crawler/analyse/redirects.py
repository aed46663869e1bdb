"""Follows each redirect to the end of its chain."""

from typing import NamedTuple

import numpy as np

from crawler.analyse.graph import NONE, Flags, Ids
from crawler.model.fields import MAX_REDIRECTS


class Chains(NamedTuple):
    final: Ids
    """NONE for a URL that does not redirect, and for a chain with no end."""
    hops: Ids
    is_loop: Flags


def follow_chains(redirects: Ids) -> Chains:
    size = len(redirects)
    chains = Chains(np.full(size, NONE, np.int32), np.zeros(size, np.int32), np.zeros(size, np.bool_))
    # One column for each chain still being followed, one row for each of its hops.
    paths = np.flatnonzero(redirects != NONE)[np.newaxis]
    for hop in range(1, MAX_REDIRECTS + 1):
        starts, reached = paths[0], redirects[paths[-1]]
        looped = (paths == reached).any(axis=0)
        ended = redirects[reached] == NONE
        chains.hops[starts] = hop
        chains.is_loop[starts[looped]] = True
        chains.final[starts[ended]] = reached[ended]
        paths = np.vstack((paths, reached))[:, ~(looped | ended)]
    return chains
