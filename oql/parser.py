"""Text to AST."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from oql import ast
from oql.errors import OqlError, either, quoted, suggestion
from oql.operators import OPERATORS

MAX_BYTES = 1024 * 1024
MAX_NESTING = 100
_QUOTES = "\"'“”„‘’"
_DOUBLED = {'"': '""', "'": "''", "”": "““|””", "“": "““|””", "’": "‘‘|’’", "‘": "‘‘|’’"}
_EXPECTED = {
    "COMPARISON": "an operator such as = or contains",
    "_IN": "in",
    "_AND": "and",
    "_OR": "or",
    "_BY": "by",
    "PRESENCE": "missing or present",
    "DIRECTION": "asc, desc",
    "LPAR": "'('",
    "COMMA": "','",
    "RPAR": "')'",
    "SELECT": "select",
    "_AS": "as",
    "GROUP": "group by",
    "HAVING": "having",
    "ORDER": "order by",
    "LIMIT": "limit",
    "NUMBER": "a whole number",
}
_KEYWORDS = (
    *OPERATORS,
    "and",
    "or",
    "select",
    "group by",
    "having",
    "order by",
    "limit",
    "asc",
    "desc",
    "missing",
    "present",
)
# What people bring from SQL and from programming languages.
_HABITS = {
    "&": "Write and.",
    "|": "Write or.",
    "!": "Write not, or != between two values.",
    "=": "Write a single =.",
    ">": "For 'not equal', write !=.",
    "*": "To count rows, write count(). For the usual columns, leave select out.",
    "where": "The filter comes first, with no keyword before it.",
    "like": "Write contains, startswith or matches.",
    "null": "Write is missing or is present.",
    "not": "Write is present, or put not before the whole test.",
}


def parse(text: str) -> ast.Query:
    check_text(text)
    parser = lalr_parser().parse_interactive(text)
    nesting = _Nesting()
    accepted = None
    try:
        for token in parser.iter_parse():
            nesting.see(token)
            accepted = token
        query: ast.Query = parser.feed_eof(accepted)
    except UnexpectedToken as error:
        raise _syntax_error(text, error.token, parser.accepts()) from None
    except UnexpectedCharacters as error:
        start = error.pos_in_stream or 0
        if error.char in _QUOTES:
            raise OqlError("This quote is never closed. Add the closing quote.", ast.Span(start, start + 1)) from None
        found = re.match(r"[^\s(),]*", text[start:])
        token = Token("UNKNOWN", found[0] if found else error.char, start)
        raise _syntax_error(text, token, parser.accepts()) from None
    return query


def check_text(text: str) -> None:
    """Refuse what is too long, or is not text at all."""
    try:
        too_long = len(text) > MAX_BYTES or len(text.encode()) > MAX_BYTES
    except UnicodeEncodeError as error:
        raise OqlError("This is not valid text. Type it again.", ast.Span(error.start, error.end)) from None
    if "\0" in text:
        raise OqlError("This is not valid text. Type it again.", ast.Span(text.index("\0"), text.index("\0") + 1))
    if too_long:
        raise OqlError("The query is longer than 1 MB. Split it into several.")


def too_deep(span: ast.Span) -> OqlError:
    return OqlError(f"The query is nested more than {MAX_NESTING} levels deep. Simplify it.", span)


@cache
def lalr_parser() -> Lark:
    return Lark.open_from_package(__package__, "grammar.lark", parser="lalr", transformer=_Builder())


def _span(token: Token) -> ast.Span:
    start = token.start_pos or 0
    return ast.Span(start, start + len(token))


class _Nesting:
    """This refuses deep nesting while the text is read, before anything recurses over it."""

    def __init__(self) -> None:
        self._depths = [0]
        self._nots = 0
        self._previous = ""

    def see(self, token: Token) -> None:
        if token.type == "LPAR":
            # `not (` is one level, and a list of values is none.
            self._depths.append(self._depths[-1] + (0 if self._previous == "_IN" else max(self._nots, 1)))
        elif token.type == "RPAR" and len(self._depths) > 1:
            self._depths.pop()
        self._nots = self._nots + 1 if token.type == "NOT" and self._previous != "WORD" else 0
        self._previous = token.type
        if self._depths[-1] + self._nots > MAX_NESTING:
            raise too_deep(_span(token))


def _syntax_error(text: str, found: Token, accepted: set[str]) -> OqlError:
    if "STRING" in accepted:
        expected = "a value"
    elif "WORD" in accepted:
        expected = "a field"
    elif "COMPARISON" in accepted:
        expected = either(_phrases(accepted & {"COMPARISON", "_AND", "_OR", "RPAR"}))
    else:
        expected = either(_phrases(accepted - {"LPAR"} or accepted) or ["nothing more"])
    if found.type == "$END":
        end = len(text.rstrip())
        expected = "')'" if "RPAR" in accepted else expected
        return OqlError(f"The query ends too soon. Expected {expected}.", ast.Span(end, end + 1))
    if habit := _HABITS.get(found.lower()) or _HABITS.get(found[:1]):
        cure = f" {habit}"
    elif "STRING" in accepted or (found.type == "UNKNOWN" and "COMPARISON" not in accepted):
        cure = " Put text and URLs in quotes."
    elif accepted == {"_IN"}:
        cure = " For other tests, put not before the field."
    else:
        cure = suggestion(found, _KEYWORDS) if found.type == "WORD" else ""
    return OqlError(f"Expected {expected}, but found {quoted(found)}.{cure}", _span(found))


def _phrases(terminals: Iterable[str]) -> list[str]:
    phrases = [phrase for terminal, phrase in _EXPECTED.items() if terminal in terminals]
    return [f"'{phrase}'" if phrase in ("and", "or", "in", "by", "as") else phrase for phrase in phrases]


@v_args(inline=True)
class _Builder(Transformer[Token, ast.Query]):
    """It has one method for each rule or alias of the grammar."""

    def start(self, condition: ast.Condition | None, *clauses: tuple[Token, str, Any]) -> ast.Query:
        given: dict[str, Any] = {}
        for keyword, name, value in clauses:
            if name in given:
                raise OqlError(f"The query has {name.replace('_', ' ')} twice. Keep one.", _span(keyword))
            given[name] = value
        return ast.Query(condition, **given)

    def select(self, keyword: Token, *columns: ast.Column) -> tuple[Token, str, Any]:
        return keyword, "select", columns

    def column(self, term: ast.Term, alias: ast.Word | None) -> ast.Column:
        return ast.Column(term, alias)

    def group_by(self, keyword: Token, *terms: ast.Term) -> tuple[Token, str, Any]:
        return keyword, "group_by", terms

    def having(self, keyword: Token, condition: ast.Condition) -> tuple[Token, str, Any]:
        return keyword, "having", condition

    def order_by(self, keyword: Token, *keys: ast.SortKey) -> tuple[Token, str, Any]:
        return keyword, "order_by", keys

    def sort_key(self, field: ast.Term, direction: Token | None) -> ast.SortKey:
        return ast.SortKey(field, direction is not None and direction.lower() == "desc")

    def limit(self, keyword: Token, count: Token) -> tuple[Token, str, Any]:
        if not count.isdecimal() or len(count) > 15:
            raise OqlError("A limit is a whole number of rows, such as 50.", _span(count))
        return keyword, "limit", int(count)

    def any_of(self, *conditions: ast.Condition) -> ast.Or:
        return ast.Or(conditions)

    def all_of(self, *conditions: ast.Condition) -> ast.And:
        return ast.And(conditions)

    def negate(self, _keyword: Token, condition: ast.Condition) -> ast.Not:
        return ast.Not(condition)

    def flag(self, field: ast.Term) -> ast.Flag:
        return ast.Flag(field)

    def compare(self, field: ast.Term, operator: Token, operand: ast.Operand) -> ast.Test:
        return ast.Test(field, _keyword(operator), (operand,))

    def membership(self, field: ast.Term, negated: Token | None, *operands: ast.Operand) -> ast.Test:
        return ast.Test(field, "not in" if negated else "in", operands)

    def between(self, field: ast.Term, low: ast.Operand, high: ast.Operand) -> ast.Test:
        return ast.Test(field, "between", (low, high))

    def presence(self, field: ast.Term, state: Token) -> ast.Test:
        return ast.Test(field, f"is {_keyword(state)}")

    def word(self, token: Token) -> ast.Word:
        return ast.Word(str(token), _span(token))

    def call(self, function: ast.Word, argument: ast.Condition | None) -> ast.Call:
        return ast.Call(function, argument)

    def text(self, token: Token) -> ast.Text:
        return ast.Text(re.sub(_DOUBLED[token[-1]], lambda pair: pair[0][0], token[1:-1]), _span(token))

    def number(self, token: Token) -> ast.Number:
        return ast.Number(str(token), _span(token))


def _keyword(token: Token) -> str:
    """A regex that ignores case also takes the Turkish İ and ı for an i."""
    return token.replace("İ", "i").replace("ı", "i").casefold()


@lru_cache(maxsize=1000)
def is_bare_word(text: str) -> bool:
    """Say whether it can stand without quotes, which a keyword or a number can't."""
    try:
        return parse(text).filter == ast.Flag(ast.Word(text))
    except OqlError:
        return False
