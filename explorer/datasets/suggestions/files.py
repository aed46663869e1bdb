"""Where a crawl's suggestions are kept. They belong to one set of its tables, whose ids they have."""

import atexit
import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4

from crawler.store import own_files
from crawler.store.footer import column_names

Targets = Sequence[tuple[str, int]]
_KEPT_FILES = 4


def file_name(keywords: Targets) -> str:
    return f"suggestions-{_engine_version()}-{_digest(json.dumps(keywords).encode())}.parquet"


def kept_file(tables: Path, keywords: Targets) -> Path | None:
    """A damaged file counts as none, and so is made again."""
    folders = filter(None, (tables, spare_folder_of(tables)))
    return next((file for folder in folders if column_names(file := folder / file_name(keywords))), None)


def mark_as_used(file: Path) -> None:
    with suppress(OSError):
        os.utime(file)


def remove_unused(folder: Path) -> None:
    """Of the files that were made with keywords or by another version, only those that were used last stay."""
    with suppress(OSError):
        files = [file for file in own_files.named(folder, own_files.SUGGESTIONS) if file.name != file_name(())]
        files.sort(key=lambda file: file.stat().st_mtime_ns, reverse=True)
        own_files.remove([*own_files.named(folder, own_files.SUGGESTIONS_DRAFT), *files[_KEPT_FILES:]])


@cache
def spare_folder() -> Path | None:
    """It serves the crawls whose folders can't be written, until this process ends. It is made when it is needed."""
    try:
        folder = Path(gettempdir(), f"linkatlas-{uuid4().hex}")
    except OSError:
        return None
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def spare_folder_of(tables: Path) -> Path | None:
    """The time tells these tables from those of a later crawl in the same place."""
    try:
        made = (tables / own_files.SUMMARY).stat().st_mtime_ns
    except OSError:
        return None
    return (spare := spare_folder()) and spare / _digest(os.fsencode(f"{tables} {made}"))


@cache
def _engine_version() -> str:
    """It follows from the engine's source, so that no change of a weight can leave old suggestions in use."""
    from crawler import model, suggest

    sources = sorted(
        source for package in (model, suggest) for source in Path(str(package.__file__)).parent.glob("*.py")
    )
    return _digest(b"".join(source.read_bytes() for source in sources))


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]
