"""The crawls, imports and other jobs that the explorer has started. They belong to it, not to a tab."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

from crawler.base.errors import CrawlError
from crawler.base.progress import Reporter
from crawler.jobs.own_process import JobName, OwnProcess

Steps = Mapping[JobName, Mapping[str, Any]]
"""Jobs to run one after the other, each with its arguments."""


class Job(Reporter):
    def __init__(self, path: Path, steps: Steps, uploads: Sequence[Path], messages: Sequence[str]) -> None:
        super().__init__()
        self._uploads = uploads
        self.path, self.steps, self.name = path, steps, next(iter(steps))
        self.messages = list(messages)
        self.error: str | None = None
        self.is_stopping = False
        self._started = monotonic()
        self._ended: float | None = None
        self._process: OwnProcess | None = None
        self._lock = threading.Lock()
        threading.Thread(target=self._run, args=(steps,), daemon=True).start()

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

    def _run(self, steps: Steps) -> None:
        try:
            for name, arguments in steps.items():
                with self._lock:
                    if self.is_stopping:
                        break
                    self._process = OwnProcess(name, self.path, self, **arguments)
                self._process.wait()
            for upload in self._uploads:
                upload.unlink(missing_ok=True)
        except (CrawlError, OSError) as error:
            self.error = str(error)
        finally:
            # A crawl that fetched nothing leaves the empty folder that held its name.
            with suppress(OSError):
                self.path.rmdir()
            self._ended = monotonic()


class Jobs:
    """The latest job of each crawl, until its end is dismissed."""

    def __init__(self) -> None:
        self._jobs: dict[Path, Job] = {}
        self._lock = threading.Lock()

    def start(self, path: Path, steps: Steps, uploads: Sequence[Path] = (), messages: Sequence[str] = ()) -> None:
        """The uploads are deleted if it succeeds."""
        with self._lock:
            if (job := self._jobs.get(path)) and job.is_running:
                raise CrawlError("Something is already running on this crawl. Wait for it, or stop it first.")
            self._jobs[path] = Job(path, steps, uploads, messages)

    def all(self) -> list[Job]:
        with self._lock:
            return list(self._jobs.values())

    def dismiss(self, job: Job) -> None:
        with self._lock:
            if self._jobs.get(job.path) is job and not job.is_running:
                del self._jobs[job.path]
