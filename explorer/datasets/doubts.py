"""Why a test on a field may have another answer for some rows than their stored values give."""

from collections.abc import Callable
from typing import NamedTuple

from oql.bounds import Rows
from oql.catalogue import Field
from oql.operators import OPERATORS
from oql.plan import Comparison, Complement, Predicate

Where = Callable[[str], Predicate]
"""It reads a filter on the dataset at hand."""


class Reason(NamedTuple):
    text: str
    """This follows "Not measured for 3 links, since"."""
    needs_check: bool = False
    """This says whether a header check is the cure."""
    prevents_pass: bool = False
    """This says whether a check that finds no rows is left unjudged by it, though no crawl was cut short."""


class Doubt(NamedTuple):
    reason: Reason
    may_pass: Rows
    may_fail: Rows = False


def is_missing(field: Field) -> Predicate:
    return Complement(Comparison(field, OPERATORS["is present"]))
