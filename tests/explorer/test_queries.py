"""OQL on real crawls: meaning, errors and limits."""

import operator
import random
import re

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oql import ast
from oql.errors import OqlError
from oql.parser import parse
from oql.printer import to_text
from oql.sql import select_rows
from tests.support.server import links_to

TEXT_TESTS = {
    "contains": lambda value, text: text in value,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "matches": lambda value, text: re.search(text, value) is not None,
}
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
FIELDS = {
    "number": ["target_status_code", "origin.depth", "target.depth", "target.inlinks", "target.status_code"],
    "text": ["anchor", "heading", "rel", "target.title", "origin.h1", "target.url_host", "target.url_ext"],
    "word": ["position", "category", "target.status_code_range", "target.sources", "origin.sources"],
    "flag": ["follow", "qualifying", "target.indexable", "origin.rendered"],
}


class RandomFilters:
    """Makes a filter's text together with a plain function that says which rows pass."""

    def __init__(self, rows, seed):
        self.rows, self.chance = rows, random.Random(seed)

    def condition(self, depth):
        kind = self.chance.choice(["test", "not", "and", "or"]) if depth else "test"
        if kind == "test":
            return self.test()
        parts = [self.condition(depth - 1) for _ in range(1 if kind == "not" else self.chance.randint(2, 3))]
        if kind == "not":
            return f"not ({parts[0][0]})", lambda row: not parts[0][1](row)
        joined = all if kind == "and" else any
        return f" {kind} ".join(f"({text})" for text, _ in parts), lambda row: joined(
            passes(row) for _, passes in parts
        )

    def test(self):
        kind = self.chance.choice(list(FIELDS))
        field = self.chance.choice(FIELDS[kind])

        def items(row):
            return row[field] if isinstance(row[field], list) else [] if row[field] is None else [row[field]]

        known = [item for row in self.chance.sample(self.rows, 400) for item in items(row)]
        first, second = sorted(self.chance.choices(known, k=2))
        write = {"text": lambda value: '"' + value + '"', "flag": lambda value: "yes" if value else "no"}.get(kind, str)
        a, b = write(first), write(second)
        options = [
            ("is missing", lambda row: not items(row)),
            ("is present", lambda row: bool(items(row))),
            (f"= {a}", lambda row: first in items(row)),
            (f"!= {a}", lambda row: bool(items(row)) and first not in items(row)),
            (f"in ({a}, {b})", lambda row: first in items(row) or second in items(row)),
            (
                f"not in ({', '.join([a] * 30)}, {b})",
                lambda row: bool(items(row)) and not {first, second} & {*items(row)},
            ),
        ]
        if kind == "number":
            sign, other = self.chance.choice(list(ORDERINGS)), self.chance.choice(FIELDS[kind])
            options += [
                (f"{sign} {a}", lambda row: any(ORDERINGS[sign](item, first) for item in items(row))),
                (f"between {a} and {b}", lambda row: any(first <= item <= second for item in items(row))),
                (
                    f"{sign} {other}",
                    lambda row: (
                        row[other] is not None and any(ORDERINGS[sign](item, row[other]) for item in items(row))
                    ),
                ),
            ]
        if kind == "text":
            name, piece = self.chance.choice(list(TEXT_TESTS)), self.chance.choice(re.findall(r"\w+", first))
            options += 2 * [
                (f'{name} "{piece}"', lambda row: any(TEXT_TESTS[name](item, piece) for item in items(row))),
                (
                    f'i{name} "{piece.upper()}"',
                    lambda row: any(TEXT_TESTS[name](item.lower(), piece.lower()) for item in items(row)),
                ),
            ]
        text, passes = self.chance.choice(options)
        return f"{field} {text}", passes


@pytest.fixture(scope="module")
def links(sample):
    """Each link with its two pages, joined here and not by OQL."""

    def read(table):
        return duckdb.read_parquet(str(sample.stored.file(table))).to_arrow_table().to_pylist()

    pages = {row["id"]: row for row in read("urls") + read("pages")}
    ends = [name.split(".") for names in FIELDS.values() for name in names if "." in name]
    return [
        row
        | {f"{end}.{name}": pages[row[f"{end}_id"]].get(name) for end, name in ends}
        | {"origin": pages[row["origin_id"]]["url"]}
        for row in read("links")
    ]


def test_random_filters_select_the_rows_that_a_plain_evaluator_does(sample, links):
    filters, sizes = RandomFilters(links, seed=1), set()
    for _ in range(120):
        text, passes = filters.condition(depth=2)
        plan = sample.session.plan("links", parse(f"{text} select origin, href"))
        expected = [(row["origin"], row["href"]) for row in links if passes(row)]
        assert sample.session.rows(plan) == expected, text
        assert sample.session.count(sample.session.plan("links", parse(f"not ({text})"))) == len(links) - len(expected)
        sizes.add(len(expected))
    assert len(sizes) > 60


@pytest.mark.parametrize(
    "order", ["", "order by position", "order by target desc", "order by target.depth desc, anchor"]
)
def test_pages_of_rows_add_up_to_all_rows_in_order(sample, order):
    plan = sample.session.plan("links", parse(f"position != header select origin, target, href, target.depth {order}"))
    whole = sample.session.rows(plan)
    assert [row for first in range(0, len(whole), 999) for row in sample.session.rows(plan, first, 999)] == whole


def test_order_by_sorts_values_and_puts_missing_ones_last(sample):
    targets = [
        row[0] for row in sample.session.rows(sample.session.plan("links", parse("select target order by target")))
    ]
    assert targets == sorted(targets)
    depths = sample.values("pages", "select depth order by depth desc")
    known = [depth for depth in depths if depth is not None]
    assert depths == sorted(known, reverse=True) + [None] * 3
    assert sample.values("pages", "select depth order by depth desc limit 2") == depths[:2]


@pytest.fixture(scope="module")
def odd(crawl):
    targets = [
        "/café/menu?b=1&a=2",
        "http://example.com/caf%c3%a9/menu?a=2&b=1",
        "/100%25_off",
        "/a%3Fb",
        "https://out.example/x",
    ]
    return crawl({"/": links_to(*targets) + """<a href="/quote">it's "x"; DROP TABLE links --</a>"""})


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('target = "HTTPS://Example.com:443/café/menu?utm_source=x&b=1&a=2#top"', 1),
        ('target = "/café/menu?b=1&a=2"', 2),
        ('target != "/café/menu?b=1&a=2"', 4),
        ('target in ("/quote", "https://out.example/x")', 2),
        ('target = "/x"', 0),
        ('target contains "café"', 2),
        ('target icontains "CAFÉ"', 2),
        ('target matches "caf[éè]/"', 2),
        ('target contains "caf%C3%A9"', 2),
        ('target contains "?"', 2),
        ('target startswith "/café"', 2),
        ('target.urlpath = "/café/menu" and target.url_first_path = "/café/"', 2),
        ('target contains "%_"', 0),
        ('target contains "5_o"', 1),
        ('target.querystring_key = "b"', 2),
        ('target.url_host = "out.example" and target.depth is missing and not target.orphan', 1),
        ("origin.url_host != target.url_host", 1),
        ("target_status_code != 200", 5),
        ('TARGET_status_code = "404" and Category != Self-Referencing and follow = TRUE', 5),
        ("""anchor = 'it''s "x"; DROP TABLE links --'""", 1),
        ('origin.fetch_date > "2020-01-01" and origin.fetch_date != "2020-01-01 10:00+02:00"', 6),
    ],
)
def test_values_as_people_type_them(odd, text, count):
    assert len(odd.rows("links", text)) == count


def test_a_date_stands_for_its_whole_day(odd):
    day = odd.page("/", "fetch_date").date()
    assert odd.values("pages", f'depth = 0 and fetch_date = "{day}" and fetch_date <= "{day}" select url') == ["/"]


def test_values_are_parameters_and_never_part_of_the_sql(sample):
    statement = select_rows(sample.session.plan("links", parse("anchor = 'Robert' or target.title contains 'Tables'")))
    assert statement.parameters == ["Robert", "Tables"]
    assert not re.search("Robert|Tables", statement.sql)


@pytest.mark.parametrize(
    ("dataset", "text", "marked", "message"),
    [
        ("links", "postion = main", "postion", "Did you mean position"),
        ("links", "position = foter", "foter", "Did you mean footer?"),
        ("links", "position in (main, 'body')", "'body'", "It can be header, footer, nav, aside or main"),
        ("links", "depth > 2", "depth", "Did you mean origin.depth or target.depth?"),
        ("pages", "position = main", "position", "It is a field of links or resources"),
        ("links", "origin.depth > target.dept", "target.dept", "Did you mean target.depth"),
        ("links", "anchor = home", "home", "put it in quotes"),
        ("links", "anchor = null", "null", "anchor is missing"),
        ("links", "juice > high", "high", "juice is a number"),
        ("links", "juice > 1e999", "1e999", "juice is a number"),
        ("links", "follow = maybe", "maybe", "yes or no"),
        ("links", "anchor", "anchor", "needs a test"),
        ("links", "juice contains '1'", "juice", "does not work on juice"),
        ("links", "anchor = juice", "juice", "different kinds of value"),
        ("links", "anchor matches '(a'", "'(a'", "RE2"),
        ("links", "anchor matches '(?=a)'", "'(?=a)'", "RE2"),
        ("links", "target = 'example.com/a'", "'example.com/a'", "not a whole URL"),
        ("links", "target startswith 'example.com'", "'example.com'", "https://"),
        ("pages", "urlpath = 'blog'", "'blog'", 'starts with "/"'),
        ("pages", "depth between 5 and 1", "5", "Swap them"),
        ("pages", "fetch_date > '1/2/2027'", "'1/2/2027'", "2027-01-31"),
        ("pages", "select url, URL", "URL", "twice"),
        ("pages", "order by dept", "dept", "Did you mean depth"),
    ],
)
def test_a_typo_is_an_error_with_its_place_and_cure(sample, dataset, text, marked, message):
    with pytest.raises(OqlError) as error:
        sample.session.plan(dataset, parse(text))
    assert message in error.value.message
    assert text[slice(*error.value.span)] == marked


def test_queries_at_the_limits_run(sample):
    nested = "follow"
    for level in range(100):
        nested = f"not (juice < 0 or target.depth != {level + 50} and {nested})"
    assert to_text(parse(nested)) == nested
    assert 0 < len(sample.values("links", f"{nested} select juice")) < sample.stored.summary.rows["links"]
    urls = ", ".join(f'"/products/number-{number}"' for number in range(10_000))
    assert sample.values("pages", f'url in ({urls}, "/about") select url') == ["/about"]
    with pytest.raises(OqlError, match="over 1,000 tests"):
        sample.rows("links", " or ".join(["follow"] * 1001))


PIECES = [
    "anchor",
    "target",
    "target.sources",
    "origin.fetch_date",
    "juice",
    "position",
    "follow",
    "target.querystring_key",
]
VALUES = [
    "main",
    "link",
    "1",
    "-0.5",
    "9" * 30,
    '""',
    '"/"',
    '"//"',
    '"\0"',
    '"%"',
    '"/é["',
    '"2027-01-01"',
    '"http://"',
    "yes",
]
OPERATORS = [
    "=",
    "!=",
    "<",
    "in",
    "not in",
    "between",
    "iequals",
    "startswith",
    "icontains",
    "imatches",
    "is missing",
]


@settings(max_examples=400)
@given(
    st.text()
    | st.lists(
        st.sampled_from([*PIECES, *VALUES, *OPERATORS, *"(),", "and", "not", "select", "order by", "limit"])
    ).map(" ".join)
    | st.tuples(*map(st.sampled_from, (PIECES, OPERATORS, VALUES + PIECES))).map(" ".join)
)
def test_any_text_gives_a_result_or_an_oql_error(sample, text):
    try:
        plan = sample.session.plan("links", parse(text))
    except OqlError as error:
        explanation = error.explain(text)
    else:
        explanation = None
        assert len(sample.session.rows(plan, count=1)) == min(sample.session.count(plan), 1)
    assert explanation is None or "^" in explanation


def test_a_session_can_read_no_file_outside_its_crawl(sample, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    with pytest.raises(duckdb.PermissionException):
        sample.session._database.execute("FROM read_text(?)", [str(tmp_path / "secret.txt")])


def test_an_unknown_dataset_is_named(sample):
    with pytest.raises(OqlError, match="Did you mean links"):
        sample.session.plan("link", ast.Query())
