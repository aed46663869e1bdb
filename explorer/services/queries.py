"""Runs a query or a view on a crawl, and says all that must be said with its rows."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from crawler.base.errors import CrawlError, OptionError
from crawler.base.messages import Option
from explorer.datasets.parameters import NO_PARAMETERS, AnalysisParameters
from explorer.datasets.registry import DATASETS, PARAMETERS, description_of
from explorer.datasets.session import Session
from explorer.datasets.wording import count_text
from explorer.engine.editing import DatasetQuery
from explorer.services.sessions import SessionCache, with_previous_crawl
from explorer.workspace.folder import crawls_in
from oql import ast
from oql.errors import OqlError
from oql.plan import Plan

if TYPE_CHECKING:
    from explorer.workspace.views.store import StoredView

T = TypeVar("T")


class Question(NamedTuple):
    """Make one with `question` or `question_of_view`, which check it."""

    crawl: Path
    dataset: str
    text: str
    parameters: AnalysisParameters
    view: "StoredView | None" = None


class Answer(NamedTuple):
    """This is a checked query, with the session that runs it."""

    session: Session
    query: ast.Query
    plan: Plan
    view: "StoredView | None" = None

    def notices(self) -> list[str]:
        return [*self.session.notices(self.plan), *filter(None, [self.blind_spots()])]

    def blind_spots(self) -> str | None:
        """It says what a view could not look at, so that one with no rows is not taken for a check that passed."""
        session, spots = self.session, self.view.blind_spots if self.view else ()
        plans = {spot.reason: session.prepare(self.plan.dataset.name, spot.query)[1] for spot in spots}
        counts = ((reason, plan, session.count(plan)) for reason, plan in plans.items())
        parts = [f"{count_text(plan, count)}, since {reason}" for reason, plan, count in counts if count]
        return f"Not measured for {', and for '.join(parts)}." if parts else None

    def premise(self) -> str | None:
        """Check the parameters of an analysis, and say what they come to."""
        dataset = DATASETS[self.plan.dataset.name]
        dataset.check_parameters(self.session.parameters, self.session.catalogue)
        return dataset.premise(self.session) if dataset.premise else None

    def outcome(self) -> str:
        """It counts all of the dataset's rows by how each came out."""
        from explorer.services.exploring.breakdowns import break_down

        dataset = DATASETS[self.plan.dataset.name]
        slices = break_down(self.session, DatasetQuery(dataset.name, ast.Query()), [dataset.outcome])
        counts = ", ".join(f"{part.size:,} {part.values[0]}" for part in slices)
        return f"{dataset.noun[0].upper()}{dataset.noun[1:]}s: {counts or 'none'}."

    def require_measured(self) -> None:
        """Call this for a check that found no rows. One that could not have failed must not pass."""
        if self.view and self.blind_spots() and all(spot.needs_check for spot in self.view.blind_spots):
            name, path = self.view.view.name, self.session.crawl.path
            raise CrawlError(f"{name} has nothing to go by. Run ", Option.CHECK, f' "{path}" first.')
        if lacking := self.session.lacking(self.plan):
            raise CrawlError(lacking)


def question(sessions: SessionCache, crawl: Path, dataset: str, text: str | None, **values: Any) -> Question:
    """With None for the text, it is the query that the dataset opens with. The values are its parameters."""
    description = description_of(dataset)
    parameters = AnalysisParameters.of(_given(values), description.parameters)
    asked = Question(crawl, description.name, description.opening if text is None else text, parameters)
    return _completed(sessions, asked)


def question_of_view(
    sessions: SessionCache, crawl: Path, stored: "StoredView", given: AnalysisParameters = NO_PARAMETERS
) -> Question:
    """Of the given parameters, those count that its dataset has."""
    view = stored.view
    parameters = (view.parameters | given).only(DATASETS[view.dataset].parameters)
    return _completed(sessions, Question(crawl, view.dataset, view.query, parameters, stored))


def ask(sessions: SessionCache, asked: Question, use: Callable[[Answer], T]) -> T:
    def run(session: Session) -> T:
        if asked.view:
            return use(answer_to_view(session, asked.view))
        return use(Answer(session, *session.prepare(asked.dataset, asked.text)))

    return sessions.use(asked.crawl, run, asked.parameters)


def answer_to_view(session: Session, stored: "StoredView") -> Answer:
    try:
        return Answer(session, *session.prepare(stored.view.dataset, stored.view.query), stored)
    except OqlError as error:
        raise CrawlError(f"The view '{stored.view.name}' does not run on this crawl. {error.message}") from None


def _given(values: dict[str, Any]) -> dict[str, Any]:
    """The command line passes the parameters of every dataset, with an empty value for those that were left out."""
    empty = {name for name, value in values.items() if isinstance(value, bool | str | tuple | None) and not value}
    left_out = empty.intersection(parameter.name for parameter in PARAMETERS)
    return {name: value for name, value in values.items() if name not in left_out}


def _completed(sessions: SessionCache, asked: Question) -> Question:
    def crawls() -> dict[str, Path]:
        paths = (*sessions.workspace.crawls().values(), *crawls_in(asked.crawl.resolve().parent).values())
        return {str(path): path for path in paths}

    description = DATASETS[asked.dataset]
    parameters = with_previous_crawl(asked.parameters, description, asked.crawl, crawls)
    if not parameters.earlier_crawl and any(parameter.kind == "crawl" for parameter in description.parameters):
        subject = f"'{asked.view.view.name}'" if asked.view else description.name
        raise OptionError(
            f"{subject} compares two crawls, and this is the site's first. Name one with ", Option.BEFORE, "."
        )
    return asked._replace(parameters=parameters)
