"""The dataset `page_changes`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crawler.analyse.opening import StoredCrawl
from crawler.model.fields import PAGE_COLUMNS, Column
from crawler.store.database import identifier, quoted
from explorer.datasets.changes.baseline import BEFORE, HOSTS, Baseline, premise, script
from explorer.datasets.changes.segments import in_earlier_crawl, in_either_crawl
from explorer.datasets.description import Description, FacetField
from explorer.datasets.doubts import Doubt, Reason, Where, is_missing
from explorer.datasets.field_maker import INRANK_CHANGE, FieldMaker, prefixed
from oql.bounds import Rows, all_but, all_of, any_of
from oql.catalogue import Field, Relation
from oql.plan import Comparison, compared_fields

if TYPE_CHECKING:
    from explorer.datasets.session import Session
    from explorer.engine.runner import Step

# fmt: off
COMPARED = (
    "status_code", "redirect_location", "content_type", "indexable", "robots_txt_denied", "meta_robots", "rel_canonical",
    "title", "meta_description", "h1", "language",
)
"""These are the fields that make a page count as changed, beside custom ones."""
_COLUMNS = (
    PAGE_COLUMNS[0],
    Column("change", "enum", "Change", "`unknown` where one of the crawls did not get far enough to tell.", ("added", "removed", "changed", "unchanged", "unknown")),
    Column("changed_fields", "text", "Changed fields", "The fields that make it count as changed.", is_list=True),
    INRANK_CHANGE,
)
# fmt: on
# An import can have these for some pages and not for others.
_PATCHY = ("status_code", "redirect_location", "content_type", "indexable")
_READ_BY_ONE = Reason("only one of the crawls read them", prevents_pass=True)
_READ_BY_NEITHER = Reason("neither crawl read them")


def _fields(make: FieldMaker) -> list[Field]:
    return [
        *make.keyed(_COLUMNS),
        *map(in_either_crawl, make.segment),
        *(prefixed(field, "before", "Before", Relation("before_pages", "before_id")) for field in make.earlier_pages),
        *map(in_earlier_crawl, make.segment),
        *(prefixed(field, "after", "After", Relation("pages", "after_id")) for field in make.pages),
        *(prefixed(field, "after", "After", Relation("segments", "after_id")) for field in make.segment),
    ]


def _build(session: "Session", step: "Step") -> None:
    baseline = Baseline.of(session)
    before, after = baseline.before, baseline.after
    step("Comparing the pages", 0)
    cases = "".join(
        f"WHEN starts_with(url, {quoted(old)}) THEN {quoted(new)} || url[{len(old) + 1}:] "
        for old, new in baseline.roots
    )
    session.execute(f"CREATE OR REPLACE MACRO mapped(url) AS {f'CASE {cases}ELSE url END' if cases else 'url'}")
    custom = [
        name
        for name, rule in after.manifest.settings["fields"].items()
        if before.manifest.settings["fields"].get(name) == rule
    ]
    is_comparable = not baseline.differing_settings
    sql = script("page_changes.sql").format(
        differences=", ".join(
            _difference(name, before, after) for name in (*COMPARED, *custom) if name not in baseline.unmeasured
        ),
        before_is_whole=is_comparable and not before.partial_notice(),
        after_is_whole=is_comparable and not after.partial_notice(),
    )
    session.execute(sql)


def _difference(name: str, before: StoredCrawl, after: StoredCrawl) -> str:
    is_url = any(column.name == name and column.kind == "url" for column in PAGE_COLUMNS)
    old, new = (f"{'mapped' if is_url else ''}({side}.{identifier(name)})" for side in ("_old", "_new"))
    imported = [value for value, crawl in ((old, before), (new, after)) if crawl.manifest.imported_from]
    are_known = "".join(f" AND {value} IS NOT NULL" for value in imported if name in _PATCHY)
    return f"if({old} IS DISTINCT FROM {new}{are_known}, {quoted(name)}, NULL)"


def _doubts(test: Comparison, where: Where) -> Iterator[Doubt]:
    """A page whose change is unknown may have any change that fits what the crawls did find."""

    def is_read(side: str) -> Rows:
        return where(f"{side}.fetched or {side}.parsed_html or {side}.robots_txt_denied")

    unknown, is_read_by_one = where("change = unknown"), any_of(is_read("before"), is_read("after"))
    may_pass: Rows = False
    may_fail: Rows = False
    for field in compared_fields(test):
        side = field.name.partition(".")[0]
        if side in ("before", "after"):
            may_pass = any_of(may_pass, all_of(all_but(is_read(side)), is_missing(field)))
        elif field.name in ("changed_fields", INRANK_CHANGE.name):
            may_pass = is_missing(field)
        elif field.name == "change" and test.operands and "unknown" not in test.operands:
            lacks = {"added": where("before.url is missing"), "removed": where("after.url is missing")}
            if test.operator.opposite_of:
                may_fail = True
            else:
                may_pass = any_of(*(lacks.get(str(change), True) for change in test.operands))
    if may_pass or may_fail:
        for reason, rows in ((_READ_BY_ONE, is_read_by_one), (_READ_BY_NEITHER, all_but(is_read_by_one))):
            yield Doubt(reason, all_of(unknown, rows, may_pass), all_of(unknown, rows, may_fail))


PAGE_CHANGES = Description(
    name="page_changes",
    label="Page changes",
    noun="page",
    about="One row for each page of either of two [compared crawls](migrations.md#comparing-two-crawls). "
    "`before.F` and `after.F` are any page field F. `segment` is the later crawl's, or else the earlier's.",
    fields=_fields,
    columns="url change changed_fields before.status_code after.status_code before.title after.title",
    example="before.indexable and after.indexable = no",
    opening="change != unchanged",
    facets=(
        FacetField("change", "Change"),
        FacetField("before.status_code", "Status before", "No status"),
        FacetField("after.status_code", "Status after", "No status"),
        FacetField("changed_fields", "Changed field", is_wide=True),
        FacetField("segment", "Segment", is_wide=True),
    ),
    outcome="change",
    build=_build,
    parameters=(BEFORE, HOSTS),
    reads=("pages",),
    premise=premise,
    doubts=_doubts,
    site_fields=(INRANK_CHANGE.name,),
    notices=lambda session: Baseline.of(session).notices("pages", COMPARED),
)
