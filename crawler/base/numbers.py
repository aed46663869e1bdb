"""This module reads numbers as people write them, for custom fields and for imported cells."""

import re
from typing import Literal

Mark = Literal[".", ","]
"""This is the decimal mark. The other of the two, a space or an apostrophe can separate thousands."""

_LONGEST = 40
_THOUSANDS = {".": "[,'’ ]", ",": "[.'’ ]"}
_FORMS = {
    mark: re.compile(
        rf"[-+]?(((?!0)\d{{1,3}}({thousands}\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d{{1,2}})?"
    )
    for mark, thousands in _THOUSANDS.items()
}


def parse_number(text: str, mark: Mark) -> float | None:
    """The result is None unless the whole text is a number with this decimal mark."""
    if len(text) > _LONGEST or not _FORMS[mark].fullmatch(text):
        return None
    return float(re.sub(_THOUSANDS[mark], "", text).replace(",", "."))
