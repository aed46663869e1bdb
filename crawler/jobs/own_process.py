"""Runs a crawl in a process of its own, for callers that have an event loop or no `__main__` guard.

The job goes in as one line of JSON, so that credentials are on no command line. Events come back as
lines of JSON. When its input closes, the process stops the crawl as Ctrl-C would.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crawler.errors import CrawlError
from crawler.jobs.progress import Progress, Reporter

_PROGRESS_SECONDS = 0.5


def crawl_in_own_process(
    start: str | Sequence[str] | None, out: Path, options: Mapping[str, Any], reporter: Reporter, resume: bool
) -> None:
    job = json.dumps({"start": start, "out": str(out), "options": options, "resume": resume}, default=os.fspath)
    # -P keeps a folder of the caller's that is named `crawler` from being imported in our place.
    command = [sys.executable, "-P", "-m", __name__]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    assert process.stdin is not None
    assert process.stdout is not None
    problem = None
    try:
        print(job, file=process.stdin, flush=True)
        for line in process.stdout:
            match json.loads(line):
                case {"tell": message}:
                    reporter.tell(message)
                case {"progress": counts}:
                    reporter.progress = Progress(**counts)
                case {"error": message}:
                    problem = message
    finally:
        # Closes its input, and waits while it saves.
        process.communicate()
    if problem or process.returncode:
        raise CrawlError(problem or f"The crawl's process ended with status {process.returncode}. Resume it to go on.")


class _Relay(Reporter):
    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()

    def tell(self, message: str) -> None:
        self.send(tell=message)

    def send(self, **event: Any) -> None:
        with self._lock:
            try:
                os.write(sys.stdout.fileno(), json.dumps(event).encode() + b"\n")
            except BrokenPipeError:
                return  # The caller is gone, and the crawl is still to be saved.

    def keep_reporting(self) -> None:
        while True:
            time.sleep(_PROGRESS_SECONDS)
            self.send(progress=asdict(self.progress))


def _stop_when_input_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        os.kill(os.getpid(), signal.SIGINT)


def _main() -> None:
    from crawler.jobs.crawl import crawl

    signal.signal(signal.SIGINT, signal.default_int_handler)
    job, relay = json.loads(sys.stdin.readline()), _Relay()
    for watch in (_stop_when_input_closes, relay.keep_reporting):
        threading.Thread(target=watch, daemon=True).start()
    try:
        crawl(job["start"], Path(job["out"]), job["options"], relay, job["resume"])
    except (CrawlError, OSError) as error:
        relay.send(error=str(error))
    except KeyboardInterrupt:
        relay.send(error="The crawl was stopped.")


if __name__ == "__main__":
    _main()
