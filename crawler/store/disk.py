"""Renames and flushes files, and lends folders to work in."""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SCRATCH_MARK = ".linkatlas-scratch"
_RENAME_PAUSES = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 2, 4)


def rename(path: Path, target: Path) -> Path:
    """Windows refuses while a reader or a virus scanner has either open, which is seldom for long."""
    for pause in _RENAME_PAUSES:
        try:
            return path.replace(target)
        except PermissionError:
            time.sleep(pause)
    return path.replace(target)


def flush_to_disk(path: Path) -> None:
    """Without this, a power cut could leave a renamed file without its content."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """A folder that is deleted after the block. Hold a lock that keeps other processes from asking for the same one.

    It holds a mark, which tells what a killed job has left from a user's folder of the same name.
    """
    for number in count(1):
        folder = path if number == 1 else path.with_name(f"{path.name}-{number}")
        remove_scratch(folder)
        # A job can be killed between making the folder and marking it.
        with suppress(OSError):
            folder.rmdir()
        if not os.path.lexists(folder):
            break
    folder.mkdir(parents=True)
    try:
        (folder / _SCRATCH_MARK).touch()
        yield folder
    finally:
        remove_scratch(folder)


def is_scratch(path: Path) -> bool:
    return not path.is_symlink() and os.path.lexists(path / _SCRATCH_MARK)


def remove_scratch(path: Path) -> None:
    """The mark goes last, so that what can't be deleted now is deleted next time."""
    if is_scratch(path):
        with suppress(OSError):
            for entry in path.iterdir():
                if entry.name != _SCRATCH_MARK:
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            (path / _SCRATCH_MARK).unlink()
            path.rmdir()
