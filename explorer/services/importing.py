"""The jobs that bring in other tools' files."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from crawler.base.errors import OptionError
from crawler.base.progress import Progress
from explorer.datasets.session import Session
from explorer.engine.display import plural
from explorer.engine.files import slug, user_path
from explorer.services.jobs import Job
from explorer.workspace.folder import Workspace
from explorer.workspace.samples import changeable

NamedFile = tuple[Path, str]
"""This is a path, and the name that its user knows the file by."""


def named(file: Path) -> NamedFile:
    return user_path(file), file.name


def import_job(
    workspace: Workspace,
    files: Sequence[NamedFile],
    out: Path | None,
    start: str | None,
    hosts: Sequence[str],
    columns: Mapping[str, str] | None,
) -> Job:
    """`columns` gives the header of some roles, such as source and target."""
    if not files:
        raise OptionError("Give a file to import.")
    if not isinstance(start, str | None) or not isinstance(columns, Mapping | None):
        raise OptionError("The start is a URL, and the columns are a table of roles and headers.")
    name = f"{slug(files[0][1].partition('.')[0], 'import')}-{datetime.now():%Y-%m-%d-%H%M}"
    hosts = [hosts] if isinstance(hosts, str) else list(hosts)
    arguments = {"files": files, "start": start, "hosts": hosts, "columns": dict(columns or {})}
    return Job(user_path(out) if out else workspace.free_path(name), {"import": arguments}, _import_summary)


def add_data_job(crawl: Path, file: NamedFile, **options: Any) -> Job:
    from crawler.jobs.adding_data import data_options

    return Job(changeable(crawl), {"add_data": {"file": file, **data_options(**options)._asdict()}})


def remove_data_job(crawl: Path, fields: Sequence[str]) -> Job:
    if not fields or not all(isinstance(name, str) for name in fields):
        raise OptionError("Give the name of each field to remove, as text.")
    return Job(changeable(crawl), {"remove_data": {"names": list(fields)}})


def _import_summary(session: Session, _progress: Progress) -> Iterator[str]:
    rows = session.crawl.summary.rows
    yield f"Imported {plural(rows['pages'], 'page')} and {plural(rows['links'], 'link')}."
