"""Messages and progress on stderr, for the command line and for Python."""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import monotonic

from crawler.base.progress import Reporter
from explorer.datasets.registry import DATASETS
from explorer.engine.runner import reporting_to

# Crawled text must not be able to move the cursor, retitle the window or reorder a line.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_SECONDS = 10


def inert(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def say(message: str) -> None:
    print(inert(message), file=sys.stderr, flush=True)


class _TerminalReporter(Reporter):
    def __init__(self, tell: Callable[[str], object]) -> None:
        super().__init__()
        self._tell = tell

    def tell(self, message: str) -> None:
        self._tell(message)


@contextmanager
def live_progress(tell: Callable[[str], object] = say) -> Iterator[Reporter]:
    """Show a live line on a terminal, and a line every ten seconds in a log."""
    reporter, started = _TerminalReporter(tell), monotonic()

    def line() -> str:
        return reporter.progress.describe(monotonic() - started)

    if sys.stderr.isatty():
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots")

        def draw() -> Spinner:
            spinner.text = Text(line())
            return spinner

        with Live(get_renderable=draw, console=Console(stderr=True), transient=True, redirect_stdout=False):
            yield reporter
        return
    finished = threading.Event()

    def log() -> None:
        while not finished.wait(_LOG_SECONDS):
            say(line())

    threading.Thread(target=log, daemon=True).start()
    try:
        yield reporter
    finally:
        finished.set()


@contextmanager
def computing() -> Iterator[None]:
    """Show the progress of the datasets that the block's queries compute."""
    with (
        live_progress() as reporter,
        reporting_to(lambda stage, done: reporter.progress.restart(f"{stage}: {done:.0%}", "", 0)),
    ):
        yield


def computing_if_slow(*datasets: str) -> AbstractContextManager[None]:
    """Python and snapshots are silent, unless one of the datasets can take minutes."""
    return computing() if any(DATASETS[name].is_slow for name in datasets) else nullcontext()
