"""Makes a whole crawl out of sight, so that a job that fails or is killed can be run again."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.store import own_files
from crawler.store.disk import rename, scratch
from crawler.store.folder import CrawlFolder


@contextmanager
def new_crawl(path: Path) -> Iterator[CrawlFolder]:
    """What the block writes in the folder that it gets is moved to `path`."""
    folder, existed = CrawlFolder(path), path.exists()
    folder.require_vacant(can_resume=False)
    path.mkdir(parents=True, exist_ok=True)
    with folder.exclusive():
        folder.require_vacant(can_resume=False)
        try:
            folder.remove_leftovers()
            with scratch(path / "draft-crawl") as work:
                (draft := work / "crawl").mkdir()
                yield CrawlFolder(draft)
                own_files.remove(own_files.locks(draft))
                # The manifest is what makes the folder a crawl, so it comes last.
                for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == own_files.MANIFEST):
                    rename(entry, path / entry.name)
        except BaseException:
            folder.clear(keep_folder=existed)
            raise
        (path / own_files.UNFINISHED).unlink()
