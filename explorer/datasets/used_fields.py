"""Finds the stored fields that a query reads, so that it can say which of them a crawl lacks."""

from collections.abc import Iterable, Iterator

from explorer.datasets.anchors import ANCHORS
from explorer.datasets.destinations import DESTINATIONS
from explorer.datasets.outcomes import OUTCOMES
from explorer.datasets.registry import DATASETS
from oql.catalogue import Field
from oql.plan import Aggregate, Plan, RelatedCount, compared_fields


def used_fields(plan: Plan) -> list[Field]:
    if plan.grouping:
        others = [field for _, field in (*plan.grouping.keys, *plan.grouping.aggregates)]
        # Grouped by `target`, a query can show every `target.F` too.
        others += [field for _, field in plan.columns if field.relation]
    else:
        others = [*(field for _, field in plan.columns), *(field for field, _ in plan.order)]
    return [*compared_fields(plan.row_predicate), *others]


def stored_columns(dataset: str, fields: Iterable[Field]) -> Iterator[tuple[str, str]]:
    """Give the table and the column of each field. The tables of a comparison's earlier crawl start with `before_`."""
    for field in fields:
        if isinstance(field, RelatedCount):
            yield from stored_columns(field.counter.dataset, compared_fields(field.predicate))
        elif isinstance(field, Aggregate):
            yield from stored_columns(dataset, [field.argument] if field.argument else [])
        elif field.relation and field.relation.table in (OUTCOMES, DESTINATIONS):
            yield "urls", "status_code"
        elif field.relation and field.relation.table == ANCHORS:
            yield "links", "anchor"
        else:
            for table in (field.relation.table,) if field.relation else DATASETS[dataset].reads or (dataset,):
                yield table, field.column.rpartition(".")[2]
