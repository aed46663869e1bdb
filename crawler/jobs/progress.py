"""How a job reports on itself."""

from dataclasses import dataclass


@dataclass
class Progress:
    """Counters that a job keeps current. A display reads them whenever it likes."""

    stage: str = "Starting"
    noun: str = "pages"
    """Empty for work that is not counted."""
    done: int = 0
    waiting: int = 0
    links: int = 0
    rendered: int = 0
    failed: int = 0

    def restart(self, stage: str, noun: str, waiting: int) -> None:
        self.stage, self.noun, self.waiting = stage, noun, waiting
        self.done = self.links = self.rendered = self.failed = 0

    def describe(self, seconds: float) -> str:
        clock = f"({int(seconds) // 60}:{int(seconds) % 60:02d})"
        if not self.noun:
            return f"{self.stage} {clock}"
        counts = {"waiting": self.waiting, "links": self.links, "rendered": self.rendered, "failed": self.failed}
        parts = [f"{self.done:,} {self.noun}", *(f"{count:,} {name}" for name, count in counts.items() if count)]
        return f"{self.stage}: {', '.join(parts)} {clock}"


class Reporter:
    """Silent as it is. Each interface overrides `tell`."""

    def __init__(self) -> None:
        self.progress = Progress()

    def tell(self, message: str) -> None:
        """Something that the user should know now."""
