"""The most and the fewest rows that a filter could let through, where the answers to some of its tests are in doubt."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from oql.plan import Comparison, Complement, Junction, Predicate

Rows = Predicate | bool
"""True stands for every row, and False for none."""


class Doubt(Protocol):
    @property
    def may_pass(self) -> Rows:
        """These rows might pass the test, whatever their stored values say."""

    @property
    def may_fail(self) -> Rows:
        """These rows might fail it."""


DoubtsOf = Callable[[Comparison], Iterable[Doubt]]


def most_rows(predicate: Predicate | None, doubts_of: DoubtsOf) -> Rows:
    return True if predicate is None else _bound(predicate, doubts_of, is_upper=True)


def fewest_rows(predicate: Predicate | None, doubts_of: DoubtsOf) -> Rows:
    return True if predicate is None else _bound(predicate, doubts_of, is_upper=False)


def conjuncts(predicate: Predicate | None) -> Iterator[Predicate]:
    """Give the parts that must all hold."""
    if isinstance(predicate, Junction) and predicate.keyword == "AND":
        for part in predicate.predicates:
            yield from conjuncts(part)
    elif predicate is not None:
        yield predicate


def all_of(*parts: Rows) -> Rows:
    return False if any(part is False for part in parts) else _joined("AND", parts, if_empty=True)


def any_of(*parts: Rows) -> Rows:
    return True if any(part is True for part in parts) else _joined("OR", parts, if_empty=False)


def all_but(rows: Rows) -> Rows:
    return not rows if isinstance(rows, bool) else Complement(rows)


def _joined(keyword: str, parts: Iterable[Rows], if_empty: bool) -> Rows:
    tests = tuple(part for part in parts if not isinstance(part, bool))
    return Junction(keyword, tests) if len(tests) > 1 else tests[0] if tests else if_empty


def _bound(predicate: Predicate, doubts_of: DoubtsOf, is_upper: bool) -> Rows:
    match predicate:
        case Comparison() if is_upper:
            return any_of(predicate, *(doubt.may_pass for doubt in doubts_of(predicate)))
        case Comparison():
            return all_of(predicate, *(all_but(doubt.may_fail) for doubt in doubts_of(predicate)))
        case Complement(negated):
            return all_but(_bound(negated, doubts_of, not is_upper))
        case Junction(keyword, parts):
            bounds = [_bound(part, doubts_of, is_upper) for part in parts]
            return all_of(*bounds) if keyword == "AND" else any_of(*bounds)
