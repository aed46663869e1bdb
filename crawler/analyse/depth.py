"""Depth: the fewest qualifying links from the start, where a redirect adds none."""

import numpy as np

from crawler.analyse.graph import NONE, Ids, LinkGraph


def depths(graph: LinkGraph, start: Ids, redirects: Ids) -> Ids:
    """The depth of each URL, or NONE. `redirects` holds each page's next hop, or NONE."""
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
            urls = redirects[urls][redirects[urls] != NONE]
        return reached

    level = 0
    reached = reach(start, level)
    while reached:
        pages, reached, level = np.concatenate(reached), [], level + 1
        blocks = block_of[pages]
        for number in np.unique(blocks[blocks != NONE]):
            block, rows = graph.blocks[number], row_of[pages[blocks == number]]
            firsts, counts = block.starts[rows], block.starts[rows + 1] - block.starts[rows]
            edges = np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
            reached += reach(block.targets[edges] % np.int32(graph.size), level)
    return depth
