"""The file that holds a site's segments, and reading them from Oncrawl's JSON."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from crawler.base.errors import CrawlError
from crawler.base.user_files import parse_toml, read_text
from crawler.model.urls import host_of
from crawler.store.folder import CrawlFolder, Manifest
from crawler.store.own_files import SEGMENTS
from explorer.datasets.catalogue import catalogue_of
from explorer.datasets.segments import Segment, Segments, checked
from explorer.engine.files import destination, slug
from explorer.workspace.folder import Workspace
from explorer.workspace.sites import Site
from oql.errors import OqlError
from oql.json_reader import read_json
from oql.printer import to_text

FORMAT_VERSION = 1
MAX_SEGMENTS = 200
MAX_NAME = 80
_MAX_BYTES = 20_000_000
_COLOR = re.compile(r"#([0-9a-f]{3}|[0-9a-f]{6})", re.IGNORECASE)
Rules = Sequence[Segment]


class SegmentFile:
    """All crawls of a site share one, unless a crawl came with its own."""

    def __init__(self, workspace: Workspace, crawl: Path) -> None:
        self.manifest = CrawlFolder(crawl).read_manifest()
        host = host_of(self.manifest.start_url)
        # Version 1 kept a default port in the name.
        first, shared = (
            workspace.segments / f"{slug(site, 'site', keep='.')}.toml"
            for site in (host.removeprefix("www."), Site.of(self.manifest).name)
        )
        self.path = next((path for path in (crawl / SEGMENTS, first) if path.exists()), shared)

    def read(self) -> Segments:
        try:
            return Segments(self._rules())
        except CrawlError as error:
            return Segments(damage=str(error))

    def change(self, change: Callable[[Rules], Rules]) -> None:
        """The change is applied to the rules as they are now, so that two people's changes both stay."""
        self._write(lambda: change(self._rules()))

    def replace(self, rules: Rules) -> None:
        self._write(lambda: rules)

    def _rules(self) -> tuple[Segment, ...]:
        return (
            read_segments(self.path, self.manifest, f"{self.path.parent.name}/{self.path.name}")
            if self.path.exists()
            else ()
        )

    def _write(self, make: Callable[[], Rules]) -> None:
        from filelock import FileLock

        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name("segments.lock")):
            rules = _valid(make(), "The segments")
            # A rule for another crawl's custom field must not keep the others from being edited.
            checked([rule for rule in rules if rule not in self.read().rules], self.manifest)
            with destination(self.path) as out:
                out.write(to_toml(rules).encode())


def to_toml(rules: Rules) -> str:
    import tomli_w

    tables = [{name: value for name, value in rule._asdict().items() if value or name != "color"} for rule in rules]
    return tomli_w.dumps({"format_version": FORMAT_VERSION, "segments": tables})


def read_segments(path: Path, manifest: Manifest, source: str) -> tuple[Segment, ...]:
    """Read a file of ours, or Oncrawl's JSON."""
    if path.is_file() and path.stat().st_size > _MAX_BYTES:
        raise CrawlError(f"{source} is larger than 20 MB, which no list of segments is.")
    text = read_text(path)
    if re.match(r"\s*(\{|\[\s*[{\]])", text):
        return _valid(_from_oncrawl(text, manifest, source), source)
    values = parse_toml(text, source)
    if type(version := values.get("format_version")) is int and version > FORMAT_VERSION:
        raise CrawlError(f"{source} is from a newer linkatlas. Upgrade linkatlas to read it.")
    try:
        return _valid([Segment(**table) for table in values["segments"]], source)
    except (KeyError, TypeError):
        raise CrawlError(f"{source} must hold [[segments]], each with a name, a filter and perhaps a color.") from None


def _from_oncrawl(text: str, manifest: Manifest, source: str) -> list[Segment]:
    pages = catalogue_of(manifest, segments=None).dataset("pages")

    def segment(group: dict[str, Any]) -> Segment:
        try:
            query = read_json(json.dumps(dict(group["oql"])), pages)
        except OqlError as error:
            raise CrawlError(f"{source}, segment '{group['name']}': {error.message}") from None
        color = str(group.get("color"))
        return Segment(group["name"], to_text(query), color if _COLOR.fullmatch(color) else "")

    try:
        groups = json.loads(text)
        return list(map(segment, groups["page_groups"] if isinstance(groups, dict) else groups))
    except json.JSONDecodeError as error:
        raise CrawlError(f"{source} is not valid JSON: {error}.") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise CrawlError(f'{source} must be a list like [{{"name": …, "color": …, "oql": {{…}}}}].') from None


def _valid(rules: Rules, source: str) -> tuple[Segment, ...]:
    if len(rules) > MAX_SEGMENTS:
        raise CrawlError(f"{source}: there can be {MAX_SEGMENTS} segments at most.")
    seen = set()
    for name, condition, color in rules:
        if not (
            isinstance(name, str)
            and 0 < len(name.strip()) <= MAX_NAME
            and not re.search("[\0-\x1f\ud800-\udfff]", name)
        ):
            raise CrawlError(f"{source}: each needs a name, on one line and of at most {MAX_NAME} characters.")
        if name.strip().casefold() in seen:
            raise CrawlError(f"{source}: two are named '{name}'. Rename one, or join their filters with or.")
        if not isinstance(condition, str) or not (color == "" or _COLOR.fullmatch(str(color))):
            raise CrawlError(f"{source}: '{name}' needs a filter in quotes, and any color written like #1a7f64.")
        seen.add(name.strip().casefold())
    return tuple(rule._replace(name=rule.name.strip()) for rule in rules)
