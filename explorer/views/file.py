"""A view, and the text file that holds it."""

import re
from typing import Annotated, Any

import tomli_w
from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, field_validator

from crawler.errors import CrawlError
from crawler.store.folder import Manifest
from crawler.user_files import decode, parse_toml
from explorer.catalogue import DATASET_LABELS
from oql.errors import OqlError, either
from oql.json_reader import is_json
from oql.parser import parse

FORMAT_VERSION = 1
SUFFIX = ".toml"
MAX_BYTES = 8_000_000
MAX_NAME = 120


class View(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=5000)] = ""
    site: Annotated[str, StringConstraints(max_length=300)] = ""
    """The host that it was saved on. It runs on any crawl, but is shared only with that site's."""
    dataset: str
    query: str
    """OQL, with the filter, the columns and the sort."""

    @field_validator("dataset")
    @classmethod
    def _known_dataset(cls, name: str) -> str:
        if name.strip().lower() not in DATASET_LABELS:
            raise ValueError(f"choose {either(DATASET_LABELS)}")
        return name.strip().lower()

    def belongs_with(self, manifest: Manifest) -> bool:
        return not self.site or manifest.covers(self.site)

    def changed(self, **values: str) -> "View":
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
        # A tag that is quoted in a note must not be taken to declare the file's encoding.
        return re.sub(r"<(?=meta|\?xml)", r"\\u003C", tomli_w.dumps(values), flags=re.IGNORECASE).encode()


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
