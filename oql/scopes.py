"""What the names in a query stand for: on rows, and on groups of rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace

from oql import ast
from oql.catalogue import Catalogue, Dataset, Field, Type
from oql.errors import OqlError, either, quoted, suggestion
from oql.operators import AGGREGATES
from oql.plan import Aggregate, Grouping, Predicate, RelatedCount
from oql.predicates import PredicateChecker
from oql.printer import term_text


@dataclass(frozen=True)
class Names:
    """This resolves a dataset's fields, the calls on them and the query's aliases."""

    catalogue: Catalogue
    dataset: Dataset
    predicates: PredicateChecker
    aliases: Mapping[str, Field] = field(default_factory=dict)

    def resolve(self, term: ast.Term) -> Field:
        if isinstance(term, ast.Call):
            return self._call(term)
        name = term.text.lower()
        if known := self.aliases.get(name) or self.dataset.fields.get(name):
            return known
        message = f"{quoted(term.text)} is not a field of {self.dataset.name}."
        if through := [known for known in self.dataset.fields if known.endswith(f".{name}")]:
            message += f" Did you mean {either(through)}?"
        elif owners := [other.name for other in self.catalogue.datasets.values() if name in other.fields]:
            message += f" It is a field of {either(owners)}: query that dataset."
        elif name in AGGREGATES:
            message += f" Did you mean {name}()?"
        else:
            message += suggestion(name, [*self.aliases, *self.dataset.fields])
        raise OqlError(message, term.span)

    def is_meant_as_field(self, word: str) -> bool:
        """This holds for a near miss such as `target.dept` too, so that the error suggests a field."""
        name = word.lower()
        prefix, dot, _ = name.partition(".")
        is_dotted = bool(dot) and any(known.startswith(f"{prefix}.") for known in self.dataset.fields)
        return is_dotted or name in self.aliases or name in self.dataset.fields

    def _call(self, call: ast.Call) -> Field:
        name = call.function.text.lower()
        if name in AGGREGATES:
            return self._aggregate(name, call)
        if counter := self.dataset.counters.get(name):
            counted = Rows(Names(self.catalogue, self.catalogue.datasets[counter.dataset], self.predicates))
            condition = ast.And((counter.always, call.argument)) if call.argument else counter.always
            text, predicate = term_text(call), self.predicates.check(condition, counted)
            return RelatedCount(text, Type.NUMBER, "", text, is_integer=True, counter=counter, predicate=predicate)
        if owners := [other.name for other in self.catalogue.datasets.values() if name in other.counters]:
            raise OqlError(f"{name}(...) works on {either(owners)}, not on {self.dataset.name}.", call.span)
        known = [*self.dataset.counters, *AGGREGATES]
        hint = suggestion(name, known) or f" The functions are {either(known)}."
        raise OqlError(f"{quoted(name)} is not a function.{hint}", call.span)

    def _aggregate(self, name: str, call: ast.Call) -> Aggregate:
        function, argument = AGGREGATES[name], None
        if not function.types and call.argument:
            raise OqlError("count() counts rows, and takes nothing. For values, use count_distinct(field).", call.span)
        if function.types:
            if not isinstance(call.argument, ast.Flag):
                raise OqlError(f"{name} takes one field: {name}(field).", call.span)
            argument = Rows(replace(self, aliases={})).resolve(call.argument.field)
            if argument.is_list or argument.type not in function.types:
                kind = "a list" if argument.is_list else f"of type {argument.type.value}"
                raise OqlError(f"{name} does not work on {argument.name}, which is {kind}.", call.argument.field.span)
        text = f"{name}({argument.name if argument else ''})"
        label = f"{function.label} {argument.label}" if argument else function.label
        if argument and function.gives == "same":
            result = replace(_as_column(argument, ""), name=text, label=label, meaning="")
        else:
            result = Field(text, Type.NUMBER, "", label, is_integer=function.gives == "count")
        return Aggregate(**vars(result), function=function, argument=argument)


@dataclass(frozen=True)
class Rows:
    """This is the scope of one row, where there are no aggregates."""

    names: Names

    def resolve(self, term: ast.Term) -> Field:
        found = self.names.resolve(term)
        if isinstance(found, Aggregate):
            raise OqlError(f"{found.name} is about a group, so it belongs in select, having or order by.", term.span)
        return found

    def is_meant_as_field(self, word: str) -> bool:
        return self.names.is_meant_as_field(word)


class Groups:
    """This is the scope of one group. Its fields are columns of the table of groups, which it gathers as it goes."""

    def __init__(self, names: Names, keys: Iterable[Field]) -> None:
        self.names = names
        self._keys = {key: _key_column(key, number) for number, key in enumerate(keys)}
        self._aggregates: dict[Aggregate, str] = {}

    def resolve(self, term: ast.Term) -> Field:
        found = self.names.resolve(term)
        if isinstance(found, Aggregate):
            return _as_column(found, self._aggregates.setdefault(found, f"aggregate_{len(self._aggregates)}"))
        if found in self._keys and self._keys[found] != found.sorts_as:
            return _as_column(found, self._keys[found])
        # Grouped by `target`, a group has one value of every `target.F` too.
        if found.relation and found.relation.foreign_key in self._keys.values():
            return found
        raise OqlError(
            f"{found.name} has no single value for a group. Add it to group by, or put it in an aggregate.", term.span
        )

    def is_meant_as_field(self, word: str) -> bool:
        return self.names.is_meant_as_field(word)

    def grouping(self, predicate: Predicate | None) -> Grouping:
        keys = {column: key for key, column in self._keys.items()}
        return Grouping(predicate, tuple(keys.items()), tuple((name, item) for item, name in self._aggregates.items()))


def _key_column(key: Field, number: int) -> str:
    """A URL is grouped by its id, which keeps its name so that the URL can be joined on afterwards."""
    return key.sorts_as if key.sorts_as and key.relation else f"key_{number}"


def _as_column(source: Field, column: str) -> Field:
    """Give a plain field with the same kind of values, one to a row."""
    plain = Field(**{item.name: getattr(source, item.name) for item in fields(Field)})
    return replace(plain, column=column, relation=None, sorts_as=None, is_list=False)
