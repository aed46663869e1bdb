"""What can be typed at the cursor, by the grammar and the catalogue."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lark import Token, UnexpectedInput

from oql.ast import Span, Text
from oql.catalogue import Catalogue, Dataset, Field, Type
from oql.errors import OqlError
from oql.operators import AGGREGATES, OPERATORS
from oql.parser import check_text, lalr_parser
from oql.predicates import can_compare
from oql.printer import term_text

_CLAUSES = {"SELECT": "select", "GROUP": "group by", "HAVING": "having", "ORDER": "order by", "LIMIT": "limit"}
_KEYWORDS = {
    "_AND": ("and",), "_OR": ("or",), "_BY": ("by",), "_AS": ("as",), "DIRECTION": ("asc", "desc"),
    "PRESENCE": ("missing", "present"), "NOT": ("not",), "_IN": ("in",),
}  # fmt: skip
_STARTS_TEST = ("COMPARISON", "TEXT_TEST", "_IN", "_BETWEEN")
_A_NUMBER = Field("", Type.NUMBER, "", "")
_ENDS_IN_A_QUOTE = re.compile(r"""(?:[^"']++|"[^"]*+"|'[^']*+')*+(["'])""")

KnownValues = Callable[[Dataset, Field, str], Iterable[str]]
"""This gives some values that a text or number field has, given what is typed of one."""


class Suggestion(NamedTuple):
    text: str
    kind: Literal["field", "function", "operator", "value", "keyword"]
    detail: str = ""


class Completion(NamedTuple):
    span: Span
    """This is the word at the cursor, which a suggestion replaces."""
    suggestions: list[Suggestion]


@dataclass
class _Level:
    """This holds what is known inside one pair of parentheses."""

    dataset: Dataset
    function: str | None = None
    term: Field | None = None
    """This is the last field or call, if it is one that we know."""
    tested: Field | None = None
    takes_fields: bool = True


@dataclass
class _Context:
    levels: list[_Level]
    clauses: list[str] = field(default_factory=list)
    aliases: dict[str, Field | None] = field(default_factory=dict)
    previous: Token | None = None


def complete(
    text: str, cursor: int, catalogue: Catalogue, dataset: str, known_values: KnownValues = lambda *_: ()
) -> Completion:
    """Nothing is suggested after a mistake, and only known values inside a quote."""
    cursor = max(min(cursor, len(text)), 0)
    if quote := _ENDS_IN_A_QUOTE.match(text, 0, cursor):
        # Only a quote that closes this very word is replaced with it, since any other may open the next value.
        rest = re.compile(rf"(\S*?{quote[1]})?").match(text, cursor)
        span, typed = Span(quote.start(1), rest.end() if rest else cursor), text[quote.end() : cursor]
    else:
        span = Span(cursor - _word_length(text[:cursor][::-1]), cursor + _word_length(text[cursor:]))
        typed = text[span.start : cursor].lower()
    context = _Context([_Level(catalogue.dataset(dataset))])
    try:
        check_text(text)
        parser = lalr_parser().parse_interactive(text[: span.start])
        for token in parser.iter_parse():
            _see(context, token, catalogue)
        accepted = parser.accepts()
    except (UnexpectedInput, OqlError):
        return Completion(span, [])
    values = list(_known(context.levels[-1], typed, bool(quote), known_values)) if "STRING" in accepted else []
    matching = [item for item in _suggestions(context, accepted) if not quote and typed in item.text]
    return Completion(span, values + sorted(matching, key=lambda item: not item.text.startswith(typed)))


def _known(level: _Level, typed: str, is_quoted: bool, known_values: KnownValues) -> Iterator[Suggestion]:
    if (tested := level.tested) is None or tested.name not in level.dataset.fields:
        return
    if tested.type is Type.TEXT and (is_quoted or not typed):
        yield from (Suggestion(term_text(Text(value)), "value") for value in known_values(level.dataset, tested, typed))
    elif tested.type is Type.NUMBER and not is_quoted:
        yield from (Suggestion(value, "value") for value in known_values(level.dataset, tested, typed))


def _word_length(text: str) -> int:
    return len(re.split(r"[^\w.-]", text, maxsplit=1)[0])


def _see(context: _Context, token: Token, catalogue: Catalogue) -> None:
    level, previous, name = context.levels[-1], context.previous, token.lower()
    if token.type in _CLAUSES:
        context.clauses.append(token.type)
    elif token.type == "WORD" and previous and previous.type == "_AS":
        context.aliases[name] = level.term
    elif token.type == "WORD":
        level.term = context.aliases.get(name) or level.dataset.fields.get(name)
    elif token.type in _STARTS_TEST:
        level.tested, level.takes_fields = level.term, token.type != "_IN" and not name.endswith("matches")
    elif token.type == "LPAR":
        function = previous.lower() if previous and previous.type == "WORD" else None
        counter = level.dataset.counters.get(function or "")
        dataset = catalogue.datasets[counter.dataset] if counter else level.dataset
        context.levels.append(_Level(dataset, function, None, level.tested, level.takes_fields))
    elif token.type == "RPAR" and len(context.levels) > 1 and (function := context.levels.pop().function):
        keeps_type = function in AGGREGATES and AGGREGATES[function].gives == "same"
        context.levels[-1].term = level.term if keeps_type else _A_NUMBER
    context.previous = token


def _suggestions(context: _Context, accepted: set[str]) -> Iterator[Suggestion]:
    level = context.levels[-1]
    if "STRING" in accepted:
        yield from _operands(level)
        return
    if context.previous and context.previous.type == "_AS":
        return
    if "WORD" in accepted:
        yield from _terms(context)
    if "COMPARISON" in accepted:
        if level.function in AGGREGATES:
            return
        types = {level.term.type} if level.term else set(Type)
        yield from (Suggestion(name, "operator") for name, operator in OPERATORS.items() if operator.types & types)
        if Type.BOOLEAN not in types:
            return
        accepted = accepted - {"NOT", "_IN"}
    if level.function not in AGGREGATES:
        yield from (
            Suggestion(word, "keyword") for name, words in _KEYWORDS.items() if name in accepted for word in words
        )
    unused = accepted.difference(context.clauses)
    yield from (Suggestion(words, "keyword") for name, words in _CLAUSES.items() if name in unused)


def _terms(context: _Context) -> Iterator[Suggestion]:
    level = context.levels[-1]
    aggregate = AGGREGATES.get(level.function or "")
    is_on_groups = context.clauses[-1:] in (["SELECT"], ["HAVING"], ["ORDER"])
    if is_on_groups and not any(item.function for item in context.levels):
        yield from (Suggestion(name, "field") for name in context.aliases if context.clauses[-1] != "SELECT")
        yield from (
            Suggestion(f"{name}(" if item.types else f"{name}()", "function") for name, item in AGGREGATES.items()
        )
    # A dataset's own fields come before those of its ends.
    for item in sorted(level.dataset.fields.values(), key=lambda item: "." in item.name):
        if aggregate is None or (item.type in aggregate.types and not item.is_list):
            yield Suggestion(item.name, "field", item.meaning)
    if aggregate is None or aggregate.types:
        yield from (Suggestion(f"{name}(", "function") for name in level.dataset.counters)


def _operands(level: _Level) -> Iterator[Suggestion]:
    if (tested := level.tested) is None:
        return
    yield from (
        Suggestion(value, "value") for value in (("yes", "no") if tested.type is Type.BOOLEAN else tested.values)
    )
    if level.takes_fields:
        others = (other for other in level.dataset.fields.values() if other != tested and can_compare(tested, other))
        yield from (Suggestion(other.name, "field", other.meaning) for other in others)
