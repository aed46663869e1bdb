"""Work that makes or changes a crawl. Each interface runs it in its own way, and gets the same notices."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler.base.progress import Progress, Reporter
from crawler.store.folder import CrawlFolder
from explorer.datasets.session import Session
from explorer.services.sessions import SessionCache

if TYPE_CHECKING:
    from crawler.jobs.own_process import JobName

Options = Mapping[str, Any]


class Job(NamedTuple):
    """Its options have been checked, and nothing has been done yet."""

    folder: Path
    steps: "Mapping[JobName, Options]"
    """These are the crawler's jobs to run one after the other, each with its arguments."""
    summary: Callable[[Session, Progress], Iterable[str | None]] = lambda *_: ()
    """It gives what the user is told at the end."""
    notices: Sequence[str] = ()
    """The user is told these at the start."""
    dataset: str = ""
    """This dataset holds the job's results, if that is not the whole crawl."""


def run_job(job: Job, sessions: SessionCache, reporter: Reporter, run_step: Callable[..., object]) -> None:
    """`run_step` takes a step's name, the folder, the reporter and the step's arguments."""
    for notice in job.notices:
        reporter.tell(notice)
    for name, arguments in job.steps.items():
        run_step(name, job.folder, reporter, **arguments)
        if name == "crawl" and was_interrupted(job.folder):
            break
    for line in sessions.use(job.folder, lambda session: list(job.summary(session, reporter.progress))):
        if line:
            reporter.tell(line)


def was_interrupted(crawl: Path) -> bool:
    return CrawlFolder(crawl).read_manifest().ending == "interrupted"
