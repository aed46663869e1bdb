"""Open a crawl, run OQL, get Arrow or pandas; start a crawl."""

from explorer.api import *  # noqa: F403
from explorer.api import __all__ as __all__
