"""A folder of view files that several people can change at once."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from crawler.base.errors import CrawlError
from explorer.engine.files import destination, slug
from explorer.workspace.views.file import MAX_BYTES, MAX_NAME, SUFFIX, Content, View, read_view

Kind = Literal["saved", "bundled", "problem", "report", "search", "migration"]


class BlindSpot(NamedTuple):
    """These are the rows that a view can't judge, since what it tests was not measured for them."""

    query: str
    reason: str
    needs_check: bool = False


@dataclass(frozen=True)
class StoredView:
    key: str
    """This is what links and scripts call it. Renaming it does not change this."""
    view: View
    kind: Kind
    blind_spots: tuple[BlindSpot, ...] = ()

    @property
    def revision(self) -> str:
        return sha256(json.dumps(self.view.content.view_values()).encode()).hexdigest()[:8]


class ViewStore:
    def __init__(self, path: Path, kind: Kind = "saved") -> None:
        self.path, self._kind = path, kind

    def read(self, on_damage: Callable[[str], object] = lambda _: None) -> list[StoredView]:
        """Give the views in the order of their names. A file that can't be read is reported and passed over."""
        found = []
        for path in sorted(self.path.glob(f"[!.]*{SUFFIX}")):
            try:
                key = path.stem if self._kind == "saved" else f"{self._kind}/{path.stem}"
                found.append(StoredView(key, read_view_file(path, f"{self.path.name}/{path.name}"), self._kind))
            except CrawlError as error:
                if path.exists():
                    on_damage(str(error))
        return sorted(found, key=lambda stored: stored.view.name.casefold())

    def add(self, view: View) -> StoredView:
        """A name that another view has gets a number. The same view is not stored twice."""
        view.check_syntax()
        with self._changing() as views:
            return self._add(view, views)

    def update(self, key: str, revision: str, content: Content) -> StoredView:
        """If its query is no longer the one of that revision, someone else's work stays and this is added beside it."""
        with self._changing() as views:
            old = _existing(key, views)
            view = old.view.with_content(content)
            view.check_syntax()
            return self._write(key, view) if old.revision == revision else self._add(view, views)

    def describe(self, key: str, seen: View, name: str, note: str) -> StoredView:
        """Change what differs from the view as its editor saw it, and leave the rest as it is now."""
        with self._changing() as views:
            now, wanted = _existing(key, views).view, seen.changed(name=name, note=note)
            changes = {part: new for part in ("name", "note") if (new := getattr(wanted, part)) != getattr(seen, part)}
            for part, new in changes.items():
                if getattr(now, part) not in (getattr(seen, part), new):
                    raise CrawlError(f"Someone else has just changed this view's {part} to: {getattr(now, part)}")
            view = now.changed(**changes)
            if any(other.key != key and other.view.name.casefold() == view.name.casefold() for other in views):
                raise CrawlError(f"Another view is named '{view.name}'. Choose another name.")
            return self._write(key, view)

    def delete(self, seen: StoredView) -> None:
        with self._changing() as views:
            if _existing(seen.key, views) != seen:
                raise CrawlError("Someone else has just changed this view. Look at it again before you delete it.")
            self._file(seen.key).unlink()

    def _add(self, view: View, views: list[StoredView]) -> StoredView:
        by_name = {stored.view.name.casefold(): stored for stored in views}
        named, number = view, 1
        while (namesake := by_name.get(named.name.casefold())) is not None:
            if namesake.view == named:
                return namesake
            number += 1
            named = view.changed(name=f"{view.name[: MAX_NAME - 8]} ({number})")
        stem = slug(named.name, "view")
        keys = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return self._write(next(key for key in keys if not self._file(key).exists()), named)

    def _write(self, key: str, view: View) -> StoredView:
        if len(content := view.to_bytes()) > MAX_BYTES:
            raise CrawlError("The view would be larger than 8 MB. Add fewer links in it.")
        with destination(self._file(key)) as out:
            out.write(content)
        return StoredView(key, view, self._kind)

    def _file(self, key: str) -> Path:
        return self.path / f"{key}{SUFFIX}"

    @contextmanager
    def _changing(self) -> Iterator[list[StoredView]]:
        from filelock import FileLock

        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / ".lock"):
            yield self.read()


def read_view_file(path: Path, source: str) -> View:
    try:
        with path.open("rb") as file:
            return read_view(file.read(MAX_BYTES + 1), source)
    except OSError as error:
        raise CrawlError(f"Can't read {source}: {error.strerror}.") from None


def _existing(key: str, views: list[StoredView]) -> StoredView:
    for stored in views:
        if stored.key == key:
            return stored
    raise CrawlError("That view is no longer there. Someone may have deleted it.")
