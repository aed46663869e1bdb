"""Queries and lists too long for an address, kept under a short name."""

import json
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from cachetools import LRUCache

from crawler.base.errors import CrawlError
from explorer.engine.files import destination

LONGEST_LINK = 2000
"""Mail and chat programs cut longer links."""
_MEMORY_CHARACTERS = 200_000_000


class ShortLinks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._recent: LRUCache[str, str] = LRUCache(_MEMORY_CHARACTERS, getsizeof=len)
        self._lock = threading.Lock()

    def add(self, texts: Mapping[str, str], for_good: bool) -> str:
        """Unless kept for good, the name works until the explorer stops."""
        text = json.dumps(texts)
        content = text.encode()
        name = sha256(content).hexdigest()[:20]
        with self._lock:
            self._recent[name] = text
            if for_good and not self._file(name).exists():
                # In a workspace that can't be written, the explorer still works.
                with suppress(OSError):
                    self._folder.mkdir(parents=True, exist_ok=True)
                    with destination(self._file(name)) as out:
                        out.write(content)
        return name

    def texts(self, name: str) -> dict[str, str]:
        try:
            return {key: str(value) for key, value in json.loads(self._text(name)).items()}
        except (ValueError, AttributeError):
            raise CrawlError("The file of this short link is damaged. Ask its sender for the view's file.") from None

    def _text(self, name: str) -> str:
        with self._lock:
            if name in self._recent:
                return self._recent[name]
        if re.fullmatch("[0-9a-f]{20}", name) and self._file(name).is_file():
            return self._file(name).read_bytes().decode(errors="replace")
        raise CrawlError("This short link is not known here. Ask its sender for the view's file.")

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.json"
