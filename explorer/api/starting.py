"""The functions that open a crawl or make a new one."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from explorer.api.crawls import Crawl, given_settings
from explorer.api.notices import explained, run
from explorer.api.results import AnyPath, Result
from explorer.engine.files import user_path
from explorer.services.importing import import_job, named
from explorer.services.jobs import Job
from explorer.services.queries import question
from explorer.services.sessions import SessionCache
from explorer.workspace.folder import Workspace


@explained
def open_crawl(name: AnyPath, workspace: AnyPath | None = None) -> Crawl:
    """Open a crawl by its folder, or by its name in the workspace."""
    own = Workspace(workspace)
    return Crawl(own.find(os.fspath(name)), SessionCache(own))


@explained
def crawl(
    start: str | Sequence[str] | os.PathLike[str],
    out: AnyPath | None = None,
    *,
    config: AnyPath | None = None,
    resume: bool = False,
    check: bool | None = None,
    workspace: AnyPath | None = None,
    **settings: Any,
) -> Crawl:
    """Crawl from a URL, or fetch a list of them, and wait for the end. `settings` override the config file.

    A `Path` is a file with a list of URLs. `check` adds a header check, which by default a resumed crawl keeps.
    """
    from crawler.discover.url_list import read_url_list
    from explorer.services.crawling import crawl_job

    own = Workspace(workspace)
    start = read_url_list(user_path(start)) if isinstance(start, os.PathLike) else start
    job = crawl_job(own, start, given_settings(config, settings), _path(out), resume=resume, then_check=check)
    return _made(job, own)


@explained
def import_files(
    *files: AnyPath,
    out: AnyPath | None = None,
    start: str | None = None,
    hosts: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    workspace: AnyPath | None = None,
) -> Crawl:
    """Make a crawl from other tools' exports. `columns` gives the header of some roles, such as source and target."""
    own = Workspace(workspace)
    return _made(import_job(own, [named(Path(file)) for file in files], _path(out), start, hosts, columns), own)


@explained
def check_redirects(
    file: AnyPath,
    out: AnyPath | None = None,
    *,
    site: str | None = None,
    config: AnyPath | None = None,
    workspace: AnyPath | None = None,
    **settings: Any,
) -> Result:
    """Request each old URL of a redirect map, and give the verdicts. The file's paths are on `site`.

    The folder or the name of an earlier check runs that check again.
    """
    from explorer.services.crawling import redirect_file_job

    sessions = SessionCache(Workspace(workspace))
    job = redirect_file_job(sessions.workspace, Path(file), site, given_settings(config, settings), _path(out))
    run(job, sessions)
    return Result(sessions, question(sessions, job.folder, job.dataset, None))


@explained
def open_bundle(file: AnyPath, out: AnyPath | None = None, *, workspace: AnyPath | None = None) -> Crawl:
    """Unpack a bundle as a new crawl."""
    from explorer.workspace import bundle

    own = Workspace(workspace)
    return Crawl(bundle.open_bundle(Path(file), own, _path(out)), SessionCache(own))


def _made(job: Job, workspace: Workspace) -> Crawl:
    run(job, sessions := SessionCache(workspace))
    return Crawl(job.folder, sessions)


def _path(given: AnyPath | None) -> Path | None:
    return Path(given) if given else None
