"""The crawls, imports and other jobs that the explorer has started. They belong to it, not to a tab."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from crawler.base.errors import CrawlError
from crawler.base.progress import Reporter
from crawler.jobs.own_process import JobName, OwnProcess
from crawler.store.folder import CrawlFolder
from explorer.services.jobs import Job, run_job
from explorer.services.sessions import SessionCache
from oql.errors import OqlError

_POLL_SECONDS = 0.05


class StartedJob(Reporter):
    def __init__(self, job: Job, sessions: SessionCache, uploads: Sequence[Path]) -> None:
        super().__init__()
        self.path, self.dataset, self.name = job.folder, job.dataset, next(iter(job.steps))
        self.start = job.steps[self.name].get("start") if self.name == "crawl" else None
        self.messages: list[str] = []
        self.error: str | None = None
        self.is_stopping = False
        self._started = monotonic()
        self._ended: float | None = None
        self._process: OwnProcess | None = None
        self._waiting = deque[Callable[[], Job]]([lambda: job])
        self._lock = threading.Lock()
        threading.Thread(target=self._run, args=(sessions, uploads), daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self._ended is None

    def describe(self) -> str:
        return self.progress.describe((self._ended or monotonic()) - self._started)

    def tell(self, message: str) -> None:
        self.messages.append(message)

    def stop(self) -> None:
        with self._lock:
            self.is_stopping = True
            if self._process:
                self._process.stop()

    def add_next(self, make: Callable[[], Job]) -> bool:
        """Queue a job behind this one. Give False if it is too late for that."""
        with self._lock:
            if is_added := self.is_running and not self.is_stopping:
                self._waiting.append(make)
            return is_added

    def _run(self, sessions: SessionCache, uploads: Sequence[Path]) -> None:
        try:
            while make := self._next(uploads):
                run_job(make(), sessions, self, self._run_step)
        except CrawlError as error:
            self.error = error.message
        except (OqlError, OSError) as error:
            self.error = str(error)
        finally:
            # A crawl that fetched nothing leaves the empty folder that held its name.
            with suppress(OSError):
                self.path.rmdir()
            self._ended = self._ended or monotonic()

    def _next(self, uploads: Sequence[Path]) -> Callable[[], Job] | None:
        with self._lock:
            if self._waiting and not self.is_stopping:
                return self._waiting.popleft()
            for upload in () if self.is_stopping else uploads:
                upload.unlink(missing_ok=True)
            self._ended = monotonic()
            return None

    def _run_step(self, name: JobName, folder: Path, reporter: Reporter, **arguments: Any) -> None:
        with self._lock:
            if self.is_stopping:
                raise CrawlError("It was stopped before its end.")
            self._process = OwnProcess(name, folder, reporter, **arguments)
        self.name = name
        self._process.wait()


class Jobs:
    """The latest job of each crawl, until its end is dismissed. Starting one gives the name of its crawl."""

    def __init__(self) -> None:
        self._jobs: dict[Path, StartedJob] = {}
        self._lock = threading.RLock()

    def start(self, job: Job, sessions: SessionCache, uploads: Sequence[Path] = ()) -> str:
        """The uploads are deleted if it succeeds."""
        with self._lock:
            if (other := self._jobs.get(job.folder)) and other.is_running:
                raise CrawlError("Something is already running on this crawl. Wait for it, or stop it first.")
            self._jobs[job.folder] = StartedJob(job, sessions, uploads)
        return job.folder.name

    def start_next(self, path: Path, make: Callable[[], Job], sessions: SessionCache) -> str:
        """If the crawl is being re-zoned, the job is made once that has ended."""
        with self._lock:
            other = self._jobs.get(path)
            return (
                path.name if other and other.name == "rezone" and other.add_next(make) else self.start(make(), sessions)
            )

    def wait_for_crawl(self, path: Path) -> str:
        """A new crawl can be opened once its job has written the manifest, which it does before it requests a page."""
        with self._lock:
            job = self._jobs[path]
        while job.is_running and not CrawlFolder(path).holds_crawl:
            sleep(_POLL_SECONDS)
        if not CrawlFolder(path).holds_crawl:
            self.dismiss(job)
            raise CrawlError(job.error or "It was stopped before it began.")
        return path.name

    def all(self) -> list[StartedJob]:
        with self._lock:
            return list(self._jobs.values())

    def dismiss(self, job: StartedJob) -> None:
        with self._lock:
            if self._jobs.get(job.path) is job and not job.is_running:
                del self._jobs[job.path]
