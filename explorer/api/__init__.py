"""The Python API, for notebooks and scripts. It is installed as `linkatlas`."""

from crawler.base.errors import CrawlError, NotFoundError, OptionError
from explorer.api.crawls import Crawl
from explorer.api.notices import PartialCrawlWarning
from explorer.api.results import Plan, Result
from explorer.api.starting import check_redirects, crawl, import_files, open_bundle, open_crawl
from explorer.engine.cancellation import QueryCancelledError
from oql.errors import OqlError

__all__ = [
    "Crawl",
    "CrawlError",
    "NotFoundError",
    "OptionError",
    "OqlError",
    "PartialCrawlWarning",
    "Plan",
    "QueryCancelledError",
    "Result",
    "check_redirects",
    "crawl",
    "import_files",
    "open_bundle",
    "open_crawl",
]
