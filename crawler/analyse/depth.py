"""Depth: the fewest qualifying links from the start, where a redirect adds none."""

from collections.abc import Sequence

import numpy as np

from crawler.analyse.graph import NONE, Flags, Ids, LinkGraph


def page_hops(hops: Ids, is_page: Flags) -> Ids:
    """The result lacks the hops that leave the site's pages."""
    return np.where(is_page[hops], hops, NONE)


def depths(graph: LinkGraph, start: Ids, hops: Sequence[Ids], followed_on: Flags | None = None) -> Ids:
    """The depth of each URL, or NONE. Each of `hops` says where a page leads at no cost, as a redirect does.

    With `followed_on`, only the followed links of those pages count.
    """
    block_of = np.full(graph.size, NONE, np.int32)
    row_of = np.zeros(graph.size, np.int32)
    for number, block in enumerate(graph.blocks):
        block_of[block.pages] = number
        row_of[block.pages] = np.arange(len(block.pages))

    depth = np.full(graph.size, NONE, np.int32)

    def reach(urls: Ids, level: int) -> list[Ids]:
        """Give this depth to the URLs that have none yet, and to wherever they redirect."""
        reached = []
        while len(urls := np.unique(urls[depth[urls] == NONE])):
            depth[urls] = level
            reached.append(urls)
            urls = np.concatenate([hop[urls][hop[urls] != NONE] for hop in hops])
        return reached

    level = 0
    reached = reach(start, level)
    while reached:
        pages, reached, level = np.concatenate(reached), [], level + 1
        pages = pages if followed_on is None else pages[followed_on[pages]]
        blocks = block_of[pages]
        for number in np.unique(blocks[blocks != NONE]):
            block, rows = graph.blocks[number], row_of[pages[blocks == number]]
            firsts, counts = block.starts[rows], block.starts[rows + 1] - block.starts[rows]
            edges = np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
            targets = block.targets[edges]
            reached += reach(
                targets % np.int32(graph.size) if followed_on is None else targets[targets < graph.size], level
            )
    return depth
