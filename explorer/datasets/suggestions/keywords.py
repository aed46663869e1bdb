"""The user's own keywords, with the pages of one crawl that they should link to."""

from typing import TYPE_CHECKING, NamedTuple

from crawler.base.errors import CrawlError
from explorer.datasets.parameters import Parameter
from explorer.datasets.typed_pages import find_pages
from explorer.engine.display import plural

if TYPE_CHECKING:
    from crawler.discover.keyword_list import Keyword
    from explorer.datasets.session import Session

KEYWORDS = Parameter(
    "keywords",
    "table",
    "--keywords",
    "FILE",
    "Keywords and their URLs",
    "Suggest links on your own phrases too: a keyword and its URL on each line.",
    "keywords",
)
_NAMED_LINES = 10


class Keywords(NamedTuple):
    targets: tuple[tuple[str, int], ...] = ()
    """Each phrase comes with its page's id. They are sorted, so that the order of the lines does not matter."""
    notice: str | None = None
    """This names the lines that are left out."""


def read_keywords(text: str) -> "list[Keyword]":
    if not text.strip():
        return []
    from crawler.discover.keyword_list import parse_keywords

    return parse_keywords(text, "The table of keywords")


def keywords_on(session: "Session", text: str) -> Keywords:
    """A line whose page is gone does not stop the others, since a table outlives the crawl that it was made for."""
    if not (lines := read_keywords(text)):
        return Keywords()
    pages = find_pages(session, (line.url for line in lines))
    targets, problems = set(), []
    for number, phrase, url in lines:
        if (page := pages.get(url)) and page.is_destination_indexable:
            targets.add((phrase, page.destination))
        else:
            problems.append(f"Line {number}: '{url[:200]}' is not {'indexable' if page else 'a page of the crawl'}.")
    named = " ".join(problems[:_NAMED_LINES])
    if not targets:
        raise CrawlError(f"No keyword has an indexable page in {session.crawl.path.name}. {named}")
    count = f"{plural(len(problems), 'keyword')} {'is' if len(problems) == 1 else 'are'}"
    notice = f"{count} left out{', of which these are the first' if len(problems) > _NAMED_LINES else ''}. {named}"
    return Keywords(tuple(sorted(targets)), notice if problems else None)
