"""What a session needs beside its crawl to compute the other tables."""

from dataclasses import dataclass

from explorer.datasets.changes.comparison import Baseline
from explorer.datasets.segments import Segments
from explorer.datasets.what_if import WhatIf


@dataclass(frozen=True)
class Lens:
    segments: Segments = Segments()
    what_if: WhatIf = WhatIf()
    baseline: Baseline | None = None
