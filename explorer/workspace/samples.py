"""The sample crawls that ship with linkatlas."""

import shutil
from pathlib import Path

from crawler.base.errors import CrawlError

_PACKAGE = Path(__file__).parents[1]
# A wheel has the samples inside the package. A checkout has them beside it.
SAMPLES = _PACKAGE / "samples" if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent / "sample_crawls"


def is_sample(path: Path) -> bool:
    return path.resolve().parent == SAMPLES.resolve()


def changeable(path: Path) -> Path:
    if is_sample(path):
        raise CrawlError(f"{path.name} is a sample, which stays as it is. Copy {path} and work on the copy.")
    return path


def copy_sample(path: Path, to: Path) -> Path:
    """The copy can be written to. Locks and drafts stay behind, since they can vanish while it is being made."""
    return shutil.copytree(path, to, ignore=shutil.ignore_patterns("*.lock", "*.part"), copy_function=shutil.copyfile)
