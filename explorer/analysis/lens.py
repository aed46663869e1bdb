"""What a session needs beside its crawl to compute the other tables."""

from dataclasses import dataclass

from explorer.analysis.comparison import Baseline
from explorer.analysis.segments import Segments
from explorer.analysis.what_if import WhatIf


@dataclass(frozen=True)
class Lens:
    segments: Segments = Segments()
    what_if: WhatIf = WhatIf()
    baseline: Baseline | None = None
