"""The last step of every job, which brings the crawl's tables up to date."""

import gc

import pyarrow as pa

from crawler.analyse.opening import StoredCrawl, open_crawl
from crawler.base.progress import Reporter
from crawler.store.folder import CrawlFolder


def analysing(reporter: Reporter) -> None:
    reporter.progress.stage = "Analysing"
    # The analysis needs the memory that the job held.
    gc.collect()
    pa.default_memory_pool().release_unused()


def analysed(folder: CrawlFolder, reporter: Reporter) -> StoredCrawl:
    analysing(reporter)
    return open_crawl(folder.path, accept_older=False)
