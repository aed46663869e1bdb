import pytest

from crawler.base.errors import CrawlError
from crawler.jobs.importing import import_files
from tests.support.crawls import Messages, Result
from tests.support.tables import HOME


@pytest.fixture
def imported(tmp_path):
    def run(*contents, home=HOME, **options):
        folder, messages, files = tmp_path / f"import-{len(list(tmp_path.iterdir()))}", Messages(), []
        for number, content in enumerate(contents):
            path = content if not isinstance(content, str | bytes) else tmp_path / f"{folder.name}-{number}"
            if path is not content:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            files.append((path, f"file{number}"))
        try:
            import_files(files, folder, messages, **options)
        except CrawlError:
            assert not folder.exists()
            raise
        return Result(folder, told="\n".join(messages.told), home=home)

    return run
