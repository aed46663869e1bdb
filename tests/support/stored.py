"""Makes stored crawls older, damages them, and takes away the room or the right to write beside them."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pyarrow.parquet as pq
import pytest

from tests.support.crawls import COMMAND, ROOT, Result
from tests.support.server import links_to

FROZEN = ROOT / "tests" / "fixtures" / "format-1"
# The site of the fixtures `unfinished` and `own-field`, which stopped after three pages.
UNFINISHED_SITE = {
    "/": f'<title>Home</title><h1>Lamps</h1><nav>{links_to("/app", "/a", "/b")}</nav><img src="/logo.png">',
    "/app": "<title>App</title><b>new</b><main></main>"
    '<script>document.querySelector("main").innerHTML = `<a href="/a">Made</a>`</script>',
    "/a": f"<title>A</title><b>old</b><h1>First</h1>{links_to('/', 'https://out.example/')}",
    "/b": f"<title>B</title><h1>Second</h1>{links_to('/c')}",
    "/c": "<title>C</title><b>late</b>",
}


def frozen_copy(name, folder):
    return shutil.copytree(FROZEN / name, folder / name)


def assert_whole(path):
    """The rows of the fixture `crawl`. Fields that came later may be there too."""
    found = Result(path).comparable()
    for dataset, rows in json.loads((FROZEN / "rows.json").read_bytes()).items():
        assert [{name: row[name] for name in rows[0]} for row in found[dataset]] == rows


def drop_columns(path, pattern, *names):
    """As if the version that wrote these files had not had the columns."""
    files = list(path.glob(f"{pattern}.parquet"))
    assert files
    for file in files:
        with pq.ParquetFile(file) as parquet:
            rows = parquet.read()
        pq.write_table(rows.drop_columns([name for name in names if name in rows.column_names]), file)


def remove(path, pattern):
    found = list(path.glob(pattern))
    assert found
    for entry in found:
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def edit_manifests(path, edit):
    for file in (path / "crawl.json", *path.glob("tables-*/summary.json")):
        values = json.loads(file.read_bytes())
        edit(values.get("manifest", values))
        file.write_text(json.dumps(values))


def contents(path):
    files = (file for file in path.rglob("*") if file.is_file() and file.suffix != ".lock")
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in files}


def _run(prefix, arguments, **options):
    return subprocess.run(
        [*prefix, *COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )


@contextmanager
def read_only(path):
    """Gives a function that runs linkatlas. Root runs it without its right to ignore permissions."""
    if os.name != "posix" or (os.getuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("needs POSIX permissions that apply to this user")
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []
    modes = {entry: entry.stat().st_mode for entry in (path, *path.rglob("*"))}
    for entry, mode in modes.items():
        entry.chmod(mode & ~0o222)
    try:
        yield lambda *arguments: _run(prefix, arguments)
    finally:
        for entry, mode in modes.items():
            entry.chmod(mode)


def with_room(size, *arguments):
    """Runs linkatlas so that writing more bytes than this to any file fails, as on a full disk."""
    resource = pytest.importorskip("resource")
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return _run(
        [], arguments, env=environment, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    )
