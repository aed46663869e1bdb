"""Random OQL, each with a plain row-by-row evaluator that shares no code with the real one."""

import operator
import random
import re

import duckdb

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

    def __init__(self, rows, seed, fields=FIELDS):
        self.rows, self.chance, self.fields = rows, random.Random(seed), fields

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
        kind = self.chance.choice(list(self.fields))
        field = self.chance.choice(self.fields[kind])

        def items(row):
            return row[field] if isinstance(row[field], list) else [] if row[field] is None else [row[field]]

        known = [item for row in self.chance.choices(self.rows, k=400) for item in items(row)]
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
            sign, other = self.chance.choice(list(ORDERINGS)), self.chance.choice(self.fields[kind])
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


def read_table(crawl, table):
    return duckdb.read_parquet(str(crawl.stored.file(table))).to_arrow_table().to_pylist()


def joined_links(crawl):
    """Each link with its two pages, joined here and not by OQL."""
    pages = {row["id"]: row for row in read_table(crawl, "urls") + read_table(crawl, "pages")}
    ends = [name.split(".") for names in FIELDS.values() for name in names if "." in name]
    return [
        row
        | {f"{end}.{name}": pages[row[f"{end}_id"]].get(name) for end, name in ends}
        | {end: pages[row[f"{end}_id"]]["url"] for end in ("origin", "target")}
        for row in read_table(crawl, "links")
    ]
