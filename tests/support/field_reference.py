"""Writes docs/fields.md from the catalogue. Run `make docs`."""

from explorer.datasets.catalogue import catalogue_of
from explorer.datasets.registry import DATASETS
from tests.support.crawls import ROOT

PATH = ROOT / "docs" / "fields.md"
INTRODUCTION = """# Fields

<!-- Written by `make docs` from the catalogue. Edit crawler/model/fields.py, not this page. -->

What was not measured is missing, never 0. A crawl's [custom fields](settings.md#custom-fields) are page fields too.
"""


def field_reference():
    text = INTRODUCTION
    for dataset in catalogue_of().datasets.values():
        text += f"\n## {dataset.name}\n\n{DATASETS[dataset.name].about}\n\n| Field | Type | Meaning |\n| --- | --- | --- |\n"
        for field in dataset.fields.values():
            if DATASETS[dataset.name].is_listed(field):
                values = f" One of {', '.join(f'`{value}`' for value in field.values)}." if field.values else ""
                if field.name == "fetch_status":
                    values = " See [its values](crawling.md#what-fetch_status-means)."
                text += f"| `{field.name}` | {field.type_name} | {field.meaning}{values} |\n"
    return text


if __name__ == "__main__":
    PATH.write_text(field_reference(), encoding="utf-8")
