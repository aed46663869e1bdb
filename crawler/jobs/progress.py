"""How a job reports on itself."""

from dataclasses import dataclass


@dataclass
class Progress:
    """Counters that a job keeps current. A display reads them whenever it likes."""

    stage: str = "Starting"
    done: int = 0
    waiting: int = 0
    links: int = 0
    rendered: int = 0
    failed: int = 0

    def restart(self, stage: str, waiting: int) -> None:
        self.stage, self.waiting = stage, waiting
        self.done = self.links = self.rendered = self.failed = 0


class Reporter:
    """Silent as it is. The command line overrides `tell`."""

    def __init__(self) -> None:
        self.progress = Progress()

    def tell(self, message: str) -> None:
        """Something that the user should know now."""
