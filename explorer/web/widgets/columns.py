"""The pickers of columns and of groups. Both edit the query's own clauses."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import streamlit as st

from explorer.engine.display import column_label
from explorer.engine.editing import grouped_by, shown_columns, with_columns, without_aliases
from explorer.web.widgets.component import keep_at
from explorer.web.widgets.context import ScreenContext
from oql import ast
from oql.operators import AGGREGATES
from oql.plan import Plan
from oql.printer import term_text, to_text

Choices = Mapping[ast.Column, str]


def show_column_picker(context: ScreenContext, query: ast.Query, plan: Plan) -> None:
    shown = shown_columns(query, plan)
    labels = {column: column_label(*named) for column, named in zip(shown, plan.columns, strict=True)}
    offered = dict(_of_groups(query, plan)) if plan.grouping else _fields(plan)

    def choose(columns: Sequence[ast.Column]) -> None:
        context.run_query(with_columns(query, plan, columns))

    with st.popover("Columns", icon=":material/view_column:", size="small"):
        _picker("columns", "Columns, in order", {**offered, **labels}, shown, choose)
        st.button("Back to the usual columns", on_click=choose, args=((),), type="tertiary", disabled=not query.select)


def show_group_picker(context: ScreenContext, query: ast.Query, plan: Plan) -> None:
    keys = [ast.Column(key) for key in without_aliases(query, plan, query.select).group_by]
    offered = {key: term_text(key.term) for key in keys} | _fields(plan, with_lists=False)

    def choose(columns: Sequence[ast.Column]) -> None:
        context.run_query(grouped_by(query, plan, [column.term for column in columns]))

    with st.popover("Group by", icon=":material/bar_chart:", size="small"):
        _picker("groups", "Group the rows by", offered, keys, choose)


def _fields(plan: Plan, with_lists: bool = True) -> dict[ast.Column, str]:
    fields = plan.dataset.offered_fields
    return {ast.Column(ast.Word(field.name)): field.label for field in fields if with_lists or not field.is_list}


def _of_groups(query: ast.Query, plan: Plan) -> Iterator[tuple[ast.Column, str]]:
    names = _fields(plan)
    yield from ((key, names.get(key, term_text(key.term))) for key in map(ast.Column, query.group_by))
    # Grouped by an end of the link, a group has one value of each of that end's fields.
    ends = tuple(f"{term_text(key).lower()}." for key in query.group_by)
    yield from ((column, label) for column, label in names.items() if term_text(column.term).startswith(ends))
    yield ast.Column(ast.Call(ast.Word("count"))), AGGREGATES["count"].label
    for field in plan.dataset.offered_fields:
        for name, function in AGGREGATES.items():
            if field.type in function.types and not field.is_list:
                yield (
                    ast.Column(ast.Call(ast.Word(name), ast.Flag(ast.Word(field.name)))),
                    f"{function.label} {field.label}",
                )


def _picker(
    key: str, label: str, choices: Choices, chosen: Sequence[ast.Column], choose: Callable[[Sequence[ast.Column]], None]
) -> None:
    # Streamlit tells options apart by their labels.
    by_label: dict[str, ast.Column] = {}
    for column, text in choices.items():
        by_label[f"{text} ({to_text(ast.Query(select=(column,)))[7:]})" if text in by_label else text] = column
    labels = {column: text for text, column in by_label.items()}
    keep_at(key, [labels[column] for column in chosen])
    st.multiselect(
        label,
        list(by_label),
        key=key,
        width=460,
        select_all=False,
        filter_mode="contains",
        placeholder="Type to search",
        on_change=lambda: choose([by_label[text] for text in st.session_state[key]]),
    )
