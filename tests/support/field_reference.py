"""Writes docs/fields.md from the catalogue. Run `make docs`."""

from explorer.datasets.catalogue import datasets, is_own_field
from tests.support.crawls import ROOT

PATH = ROOT / "docs" / "fields.md"
INTRODUCTION = """# Fields

<!-- Written by `make docs` from the catalogue. Edit crawler/model/fields.py, not this page. -->

What was not measured is missing, never 0. A crawl's [custom fields](settings.md#custom-fields) are page fields too.
"""
ABOUT = {
    "links": "One row for each link on a page. `origin.F` and `target.F` are any page field F of that end. "
    "For an external target or a static file, those up to `is_redirect_loop` have values.",
    "pages": "One row for each known internal page, fetched or not.",
    "external": "One row for each target of qualifying external links.",
    "resources": "One row for each use of a file. `origin.F` is any page field, and `url.F` any up to `is_redirect_loop`.",
    "what_if": "One row for each page, with what a [what-if](analysis.md#what-if) does to it. It has every page field too, "
    "as it is now.",
    "page_changes": "One row for each page of either of two [compared crawls](migrations.md#comparing-two-crawls). "
    "`before.F` and `after.F` are any page field F.",
    "link_changes": "One row for each qualifying link that differs between them. A field with no prefix is the later link's, "
    "or for a removed one the earlier's. `origin.F` and `target.F` are from the later crawl.",
    "redirect_map": "One row for each line of a [checked redirect map](migrations.md#checking-a-redirect-map).",
}


def field_reference():
    text = INTRODUCTION
    for dataset in datasets().values():
        text += f"\n## {dataset.name}\n\n{ABOUT[dataset.name]}\n\n| Field | Type | Meaning |\n| --- | --- | --- |\n"
        for field in dataset.fields.values():
            if is_own_field(dataset, field):
                values = f" One of {', '.join(f'`{value}`' for value in field.values)}." if field.values else ""
                if field.name == "fetch_status":
                    values = " See [its values](crawling.md#what-fetch_status-means)."
                text += f"| `{field.name}` | {field.type_name} | {field.meaning}{values} |\n"
    return text


if __name__ == "__main__":
    PATH.write_text(field_reference(), encoding="utf-8")
