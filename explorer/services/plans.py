"""Makes a plan of links to add, and works out what they do together. A plan is a set of ticks on the suggestions."""

from pathlib import Path
from typing import Any, NamedTuple

from crawler.base.errors import OptionError
from explorer.datasets.session import Session
from explorer.datasets.suggestions.found import SUGGESTIONS
from explorer.datasets.suggestions.pairs import TICKS, Pair
from explorer.datasets.typed_pages import short_pairs
from explorer.datasets.what_if import WHAT_IF
from explorer.engine.display import plural
from explorer.engine.editing import joined
from explorer.services.plan_choice import LEAST_RELEVANCE, Candidate, choose
from explorer.services.queries import Answer, Question, ask, question
from explorer.services.sessions import SessionCache
from oql import ast
from oql.errors import OqlError
from oql.parser import parse
from oql.reading import read_filter

PLAN_LINKS = 50
SHEET = (
    "ticked select origin, context, anchor, target, target.title as title, relevance, gain order by origin, gain desc"
)


class LinkPlan(NamedTuple):
    sheet: Question
    """Its rows are in the order of their pages, so that an editor opens each page once."""
    what_if: Question | None
    """A plan with no links has none."""
    gain: float | None
    """This is what the links together add to their targets' share of PageRank, in percent."""
    notices: list[str]
    """These are about the filters."""
    summary: str


def make_plan(sessions: SessionCache, crawl: Path, origin: str, target: str, limit: int, keywords: Any) -> LinkPlan:
    """`origin` and `target` are filters on pages."""
    if type(limit) is not int or limit < 1:
        raise OptionError("The limit of a plan is a whole number of links, from 1 up.")
    asked = question(sessions, crawl, SUGGESTIONS.name, SHEET, keywords=keywords)

    def read(answer: Answer) -> tuple[list[Pair], list[str], list[str]]:
        session = answer.session
        # A mistake in a filter must not wait for the search.
        ends = [_pages_of(session, text, end) for text, end in ((origin, "origin"), (target, "target"))]
        links = plan_links(session, limit, None, *(urls for urls, _ in ends))
        targets = list(dict.fromkeys(link.target for link in links))
        return short_pairs(session, links), targets, [notice for _, said in ends for notice in said]

    ticks, targets, notices = ask(sessions, asked, read)
    parameters = asked.parameters.changed(TICKS, ticks)
    sheet = asked._replace(parameters=parameters, chosen=parameters)
    others = "Any less relevant ones are in the dataset suggestions."
    if not ticks:
        return LinkPlan(sheet, None, None, notices, f"No suggestion is relevant enough for a plan. {others}")
    what_if = question(sessions, crawl, WHAT_IF.name, None, add=ticks)
    gain, effect = ask(sessions, what_if, lambda answer: _joint_effect(answer, targets))
    short = f" No more are relevant and varied enough. {others}" if len(ticks) < limit else ""
    size = f"The plan has {plural(len(ticks), 'link')} to {plural(len(targets), 'page')}."
    return LinkPlan(sheet, what_if, gain, notices, f"{size}{short}\n{effect}")


def plan_links(
    session: Session,
    limit: int,
    condition: ast.Condition | None,
    origins: set[str] | None = None,
    targets: set[str] | None = None,
) -> list[Candidate]:
    """Choose among the suggestions that pass the condition, and that are between those pages."""
    query = parse(f"relevance >= {LEAST_RELEVANCE} and gain > 0 select {', '.join(Candidate._fields)}")
    rows = session.rows(session.plan(SUGGESTIONS.name, ast.Query(joined(condition, query.filter), query.select)))
    links = (link for link in map(Candidate._make, rows) if origins is None or link.origin in origins)
    return choose((link for link in links if targets is None or link.target in targets), limit)


def _pages_of(session: Session, text: str, end: str) -> tuple[set[str] | None, list[str]]:
    if not isinstance(text, str):
        raise OptionError(f"The filter of the {end}s is OQL in text, not {type(text).__name__}.")
    try:
        condition, _ = read_filter(text, session.catalogue, "pages")
    except OqlError as error:
        raise OptionError(f"In the filter of the {end}s, which is on pages: {error}") from None
    if condition is None:
        return None, []
    query = ast.Query(condition, (ast.Column(ast.Word("url")),))
    answer = Answer(session, query, session.plan("pages", query))
    urls = {url for (url,) in session.rows(answer.plan)}
    notices = [notice for notice in answer.notices() if notice not in session.notices()]
    return urls, notices + ([] if urls else [f"No page matches the filter of the {end}s."])


def _joint_effect(answer: Answer, targets: list[str]) -> tuple[float, str]:
    session, among = answer.session, ast.Test(ast.Word("url"), "in", tuple(map(ast.Text, targets)))
    select = parse("select pagerank, pagerank_change").select
    rows = session.rows(session.plan(WHAT_IF.name, ast.Query(among, select)))
    # Each change is in percent of that page's own share, so the shares weigh them.
    gain: float = sum(share * change for share, change in rows) / sum(share for share, _ in rows)
    closer = session.count(session.prepare(WHAT_IF.name, "depth_change < 0 or (orphan and after.depth is present)")[1])
    depth = f", and bring {plural(closer, 'page')} closer to the start" if closer else ""
    return gain, f"Together they change their targets' share of PageRank by {gain:+.2f}%{depth}. {answer.outcome()}"
