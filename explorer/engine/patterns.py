"""Asks DuckDB what it makes of a regular expression."""

import duckdb


def regex_problem(pattern: str) -> str | None:
    with duckdb.cursor() as cursor:
        try:
            cursor.execute("SELECT regexp_matches('', ?)", [pattern]).fetchall()
        except duckdb.InvalidInputException as error:
            return first_line(error)
    return None


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rpartition("Error: ")[2][:200]
