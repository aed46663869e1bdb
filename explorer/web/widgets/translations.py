"""The query as SQL and as Oncrawl's JSON."""

import streamlit as st

from explorer.datasets.links import QUALIFYING
from explorer.datasets.session import Session
from explorer.web.widgets.context import ScreenContext
from explorer.web.widgets.html import explained
from oql import ast
from oql.json_writer import write_json


def show_translations(context: ScreenContext) -> None:
    address, is_owner = context.address, context.permissions.is_owner

    def read(session: Session) -> tuple[ast.Query, str]:
        query, plan = session.prepare(address.dataset, address.query)
        # A guest is not told where the server keeps its files.
        return query, session.sql(plan, is_relative=not is_owner)

    query, sql = context.use(read)
    st.markdown("**SQL** :gray[runs as it is in DuckDB]" + ("" if is_owner else ":gray[, in the crawl's folder]"))
    st.code(sql, "sql", wrap_lines=True)
    conditions = [part for part in ast.conjuncts(query.filter) if part != QUALIFYING]
    without = ", less `qualifying`, which Oncrawl lacks" if QUALIFYING in ast.conjuncts(query.filter) else ""
    st.markdown(f"**Oncrawl's JSON** :gray[holds only the filter{without}]")
    with explained("json"):
        catalogue = context.use(lambda session: session.catalogue)
        st.code(write_json(ast.Query(ast.all_of(*conditions)), catalogue, address.dataset), "json", wrap_lines=True)
