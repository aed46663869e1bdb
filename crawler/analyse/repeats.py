"""How many pages repeat a link: the same target and anchor, in the same block."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from crawler.analyse.graph import Ids, distinct_pairs
from crawler.store.ahead import one_ahead

REPEAT_COLUMNS = ["origin_id", "target_id", "block", "anchor"]
# With 64 bits, two of 100 million different links meet in one crawl of about 4,000.
_KEY = "hash(target_id, block, anchor) AS key"
_SITEWIDE_SHARE = 0.5


class Repeats:
    def __init__(self, database: DuckDBPyConnection, chunks: Iterable[pa.Table]) -> None:
        """A page's links must be within one chunk."""
        self._database = database
        database.execute("CREATE TABLE repeats (key UBIGINT, pages INTEGER)")
        for chunk in one_ahead(chunks):
            keys, codes = self._keys_of(chunk)
            pages = np.bincount(distinct_pairs(codes, chunk["origin_id"].to_numpy())[0])
            database.from_arrow(pa.table({"key": pa.array(keys), "pages": pa.array(pages)})).insert_into("repeats")
        repeated = database.sql(
            "SELECT key, sum(pages)::INTEGER AS total FROM repeats GROUP BY key HAVING total > 1 ORDER BY key"
        ).fetchnumpy()
        database.execute("DROP TABLE repeats")
        # The last key is above all others, so that every search lands on one.
        self._keys = np.append(repeated["key"], np.iinfo(np.uint64).max).astype(np.uint64)
        self._pages = np.append(repeated["total"], 1)

    def add_to(self, links: pa.Table, parsed_pages: int) -> pa.Table:
        distinct, codes = self._keys_of(links)
        places = np.searchsorted(self._keys, distinct)
        pages = np.where(self._keys[places] == distinct, self._pages[places], 1).astype(np.int64)[codes]
        share = pages / max(parsed_pages, 1)
        columns = {"repeat_pages": pages, "repeat_share": share, "sitewide": (share >= _SITEWIDE_SHARE) & (pages > 1)}
        has_no_block = links["block"].is_null().to_numpy()
        for name, values in columns.items():
            links = links.append_column(name, pa.array(values, mask=has_no_block))
        return links

    def _keys_of(self, links: pa.Table) -> tuple[NDArray[np.uint64], Ids]:
        """The different keys, and each link's place among them."""
        keys = self._database.from_arrow(links.select(REPEAT_COLUMNS)).project(_KEY).to_arrow_table()["key"]
        coded = keys.combine_chunks().dictionary_encode()
        return coded.dictionary.to_numpy(), coded.indices.to_numpy()
