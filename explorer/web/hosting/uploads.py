"""The files that the owner has sent, until they have been read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from crawler.base.errors import CrawlError

Upload = tuple[str, str]
"""This is an upload's name on the server, and the name of the file that was sent."""


class Uploads:
    def __init__(self) -> None:
        self.folder = TemporaryDirectory(prefix="linkatlas-")

    def new_path(self) -> Path:
        return Path(self.folder.name, uuid4().hex)

    def has(self, name: str) -> bool:
        return bool(re.fullmatch("[0-9a-f]{32}", name)) and Path(self.folder.name, name).is_file()

    def path_of(self, name: str) -> Path:
        if not self.has(name):
            raise CrawlError("The file did not arrive. Choose it again.")
        return Path(self.folder.name, name)

    @contextmanager
    def reading_once(self, name: str) -> Iterator[Path]:
        path = self.path_of(name)
        try:
            yield path
        finally:
            path.unlink()
