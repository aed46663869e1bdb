"""The dataset `suggestions`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from crawler.analyse.opening import StoredCrawl
from crawler.base.errors import CrawlError
from crawler.model.fields import Column
from crawler.store.database import reading
from explorer.datasets.description import SEGMENT_FACETS, Description, FacetField
from explorer.datasets.parameters import AnalysisParameters
from explorer.datasets.suggestions.files import kept_file, mark_as_used
from explorer.datasets.suggestions.keywords import KEYWORDS, keywords_on, read_keywords
from explorer.datasets.suggestions.pairs import TICKS, Pair, ids_of, read_pairs
from explorer.engine.display import plural
from oql.catalogue import Catalogue

if TYPE_CHECKING:
    from explorer.datasets.session import Session
    from explorer.engine.runner import Step

COLUMNS = (
    Column("anchor", "text", "Anchor", "The words to link, as they stand in the origin's main text."),
    Column("context", "text", "Sentence", "The sentence that has those words."),
    Column("anchor_start", "integer", "Anchor's start", "The number of characters in `context` before the anchor."),
    Column(
        "basis",
        "enum",
        "Basis",
        "Where the phrase comes from. A `related` page has no phrase, and so no anchor or context.",
        ("keyword", "anchor", "title", "heading", "related"),
    ),
    Column("relevance", "decimal", "Relevance", "The estimated chance, from 0 to 1, that the site's authors would make it."),
    Column("gain", "decimal", "Gain (%)", "What this link alone adds to the target's share of PageRank, in percent."),
    Column("ticked", "boolean", "Ticked", "Whether its origin and target are among the `ticks`."),
)  # fmt: skip
FACETS = (FacetField("ticked", "Ticked"), FacetField("basis", "Basis"), *SEGMENT_FACETS)
ROW_FIELDS = ("origin", "target", "anchor", "anchor_start", "ticked")
NO_SENTENCE = {"context": "(no place in the text: a related page)"}


def obstacle_of(crawl: StoredCrawl) -> str | None:
    """Say why the crawl can have no suggestions, if that shows without reading it."""
    name, need = crawl.path.name, "Suggestions are found in the text of the pages"
    if crawl.manifest.imported_from:
        return f"{name} is an import, which has no text and so no suggestions. {need}. Crawl the site to get them."
    if crawl.manifest.is_from_bundle:
        cure = "Ask its sender for a plan's sheet, or crawl the site"
        return f"{name} came in a bundle, which has no text and so no suggestions. {need}. {cure}."
    if crawl.is_running:
        return f"{name} is still being crawled. Suggestions need all of its pages and links, so ask once it has ended."
    return None


def are_kept(crawl: StoredCrawl) -> bool:
    """Say whether the suggestions with no keywords can be had without a search."""
    return not obstacle_of(crawl) and kept_file(crawl.tables, ()) is not None


def rows_on(source: "Session", session: "Session", step: "Step") -> str:
    """Give the SQL with which `session` reads the suggestions of `source`, by its own keywords, ticks and dismissals."""
    if obstacle := obstacle_of(crawl := source.crawl):
        raise CrawlError(obstacle)
    ticked, dismissed = (
        _as_table(source, pairs) for pairs in (read_pairs(session.parameters[TICKS]), session.dismissals.whole())
    )
    keywords = keywords_on(source, session.parameters[KEYWORDS]).targets
    if (file := kept_file(crawl.tables, keywords)) is None:
        from explorer.datasets.suggestions.search import search

        file = search(crawl, keywords, step)
    mark_as_used(file)
    session.files.append(file)
    # A join costs nothing where it is left out, which it is until something has been ticked or dismissed.
    return f"""
        SELECT found.*, {"ticks.origin_id IS NOT NULL" if ticked else "false"} AS ticked FROM ({reading([file])}) AS found
        {ticked and f"LEFT JOIN {ticked} AS ticks USING (origin_id, target_id)"}
        {dismissed and f"ANTI JOIN {dismissed} AS dismissed USING (origin_id, target_id)"}
    """


def notices_on(source: "Session", session: "Session") -> Iterator[str | None]:
    if obstacle_of(source.crawl):
        return
    if not source.crawl.manifest.settings["keep_html"]:
        yield (
            f"{source.crawl.path.name} was crawled without keeping its HTML, so no words can be suggested for a link. "
            "It has only related pages. Crawl the site again, with its HTML, to get anchors."
        )
    read, indexable = (source.count(source.prepare("pages", text)[1]) for text in ("parsed_html", "indexable"))
    # A staging site often has noindex on every page, or the live site's canonicals.
    if indexable < read / 2:
        yield f"Suggestions join only indexable pages, and {source.crawl.path.name} has {indexable:,} among {plural(read, 'page')}."
    yield keywords_on(source, session.parameters[KEYWORDS]).notice
    ticks = set(read_pairs(session.parameters[TICKS]))
    if unknown := len(ticks) - len(ids_of(source, ticks)):
        yield f"{source.crawl.path.name} lacks the origin or the target of {plural(unknown, 'ticked link')}."


def check_parameters(given: AnalysisParameters, _catalogue: Catalogue) -> None:
    read_keywords(given[KEYWORDS])
    read_pairs(given[TICKS])


def _as_table(source: "Session", pairs: Iterable[Pair]) -> str:
    if not (ids := sorted(set(ids_of(source, pairs).values()))):
        return ""
    origins, targets = map(list, zip(*ids, strict=True))
    return f"(SELECT unnest({origins}) AS origin_id, unnest({targets}) AS target_id)"


def _build(session: "Session", step: "Step") -> None:
    session.execute(f"CREATE OR REPLACE VIEW suggestions AS {rows_on(session, session, step)}")


SUGGESTIONS = Description(
    name="suggestions",
    label="Suggestions",
    noun="suggestion",
    about="One row for each [link that the site could add](suggestions.md), but for those that were dismissed. "
    "`origin.F` and `target.F` are any page field F of that end.",
    fields=lambda make: [*make.origin, *make.target, *make.of(COLUMNS)],
    columns="origin context anchor target relevance gain",
    example="relevance > 0.5 and target.depth > 2 order by gain desc",
    # Those that have their words come first, and the facet shows how many related pages there are.
    opening="basis in (keyword, anchor, title, heading) order by relevance desc",
    facets=FACETS,
    placeholders=NO_SENTENCE,
    row_fields=ROW_FIELDS,
    site_fields=("relevance", "gain"),
    build=_build,
    is_slow=True,
    parameters=(KEYWORDS, TICKS),
    check_parameters=check_parameters,
    notices=lambda session: (session.crawl.partial_notice(), *notices_on(session, session)),
    absence=lambda session: obstacle_of(session.crawl),
)
