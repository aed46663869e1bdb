"""Values that a field really has in a crawl, to offer while one is typed."""

from explorer.datasets.registry import DATASETS
from explorer.datasets.session import Session
from oql import ast
from oql.catalogue import Dataset, Field, Type

_MOST = 20
_LONGEST = 2048
_DATASET_OF = {"pages": "pages", "segments": "pages", "urls": "urls"}


def known_values(session: Session, dataset: Dataset, field: Field, typed: str) -> list[str]:
    """Give the commonest values that contain the typed text. Measured numbers and times have none worth offering."""
    if not (field.type is Type.TEXT or field.is_integer):
        return []
    # Typing must not start a long computation.
    if (description := DATASETS[dataset.name]).build:
        dataset = session.catalogue.dataset(next(iter(description.reads), "pages"))
        if (same := dataset.fields.get(field.name.removeprefix("before.").removeprefix("after."))) is None:
            return []
        field = same
    # A field of a link's end is looked up in its own table, which is far smaller.
    table = _DATASET_OF.get(field.relation.table) if field.relation else None
    table, name = (table, field.column) if table else (dataset.name, field.name)
    term = ast.Word(name)
    is_search = bool(typed) and field.type is Type.TEXT
    test = ast.Test(term, "icontains", (ast.Text(typed),)) if is_search else ast.Test(term, "is present")
    query = ast.Query(test, limit=_MOST) if name == "url" else ast.Query(test, group_by=(term,), limit=_MOST)
    plan = session.plan(table, query)
    values = [str(row[0]) for row in session.rows(plan) if len(str(row[0])) <= _LONGEST]
    return values if is_search else [value for value in values if value.startswith(typed)]
