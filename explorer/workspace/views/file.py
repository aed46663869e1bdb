"""A view, and the text file that holds it."""

from typing import Annotated, Any, NamedTuple

import tomli_w
from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, field_validator

from crawler.base.errors import CrawlError
from crawler.base.user_files import decode, parse_toml
from crawler.model.urls import host_of, site_of
from crawler.store.folder import Manifest
from explorer.datasets.catalogue import DATASETS
from explorer.datasets.what_if import WhatIf
from oql.errors import OqlError, either
from oql.json_reader import is_json
from oql.parser import parse

FORMAT_VERSION = 1
SUFFIX = ".toml"
MAX_BYTES = 8_000_000
MAX_NAME = 120


class Content(NamedTuple):
    """The part of a view that decides its rows."""

    dataset: str
    query: str
    what_if: WhatIf = WhatIf()

    def view_fields(self) -> dict[str, Any]:
        edits = dict(zip(("remove_links", "add_links", "fix_redirects"), self.what_if, strict=True))
        return {"dataset": self.dataset, "query": self.query, **edits}


class View(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=5000)] = ""
    site: Annotated[str, StringConstraints(max_length=300)] = ""
    """The host that it was saved on. It runs on any crawl, but is shared only with that site's."""
    dataset: str
    query: str
    """OQL, with the filter, the columns and the sort."""
    remove_links: str = ""
    add_links: str = ""
    fix_redirects: bool = False

    @property
    def what_if(self) -> WhatIf:
        return WhatIf(self.remove_links, self.add_links, self.fix_redirects)

    @property
    def content(self) -> "Content":
        return Content(self.dataset, self.query, self.what_if)

    @field_validator("dataset")
    @classmethod
    def _known_dataset(cls, name: str) -> str:
        if name.strip().lower() not in DATASETS:
            raise ValueError(f"choose {either(DATASETS)}")
        return name.strip().lower()

    def belongs_with(self, manifest: Manifest) -> bool:
        return site_of(self.site) == site_of(host_of(manifest.start_url))

    def changed(self, **values: Any) -> "View":
        return make_view(**self.model_dump() | values)

    def check_syntax(self) -> None:
        """Its fields can be checked only against a crawl."""
        try:
            if not is_json(self.query):
                parse(self.query)
        except OqlError as error:
            raise CrawlError(f"The query of '{self.name}' is not valid OQL. {error.message}") from None

    def to_bytes(self) -> bytes:
        values = {"format_version": FORMAT_VERSION} | self.model_dump(exclude_defaults=True)
        return tomli_w.dumps(values).encode()


def make_view(source: str = "The view", /, **values: Any) -> View:
    try:
        return View(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        key, reason = str(problem["loc"][0])[:60], problem["msg"].removeprefix("Value error, ")
        if problem["type"] in ("missing", "string_too_short"):
            raise CrawlError(f"{source} needs a {key}.") from None
        if problem["type"] == "extra_forbidden":
            raise CrawlError(f"{source} has '{key}', which is not one of {either(View.model_fields)}.") from None
        raise CrawlError(f"{source} has a wrong {key}: {reason}.") from None


def read_view(content: bytes, source: str) -> View:
    if len(content) > MAX_BYTES:
        raise CrawlError(f"{source} is too large to be a view.")
    values = parse_toml(decode(content), source)
    version = values.pop("format_version", None)
    if type(version) is not int or version < 1:
        raise CrawlError(f"{source} is not a view: it lacks the line format_version = {FORMAT_VERSION}.")
    if version > FORMAT_VERSION:
        raise CrawlError(f"{source} is a view from a newer linkatlas. Upgrade linkatlas to open it.")
    return make_view(source, **values)
