"""The arguments and flags that several commands share, and how flags become settings."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.files import Format


def flag(panel: str, text: str, *names: str, metavar: str | None = None, envvar: str | None = None) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False, metavar=metavar, envvar=envvar)


class Render(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


CrawlName = Annotated[str, typer.Argument(metavar="CRAWL", help="A crawl's folder, or its name in the workspace.")]
WorkspacePath = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        metavar="DIR",
        help="Where crawls and views are kept. Default: your data folder.",
    ),
]
DatasetName = Annotated[
    str, typer.Argument(metavar="DATASET", help="links, pages, external, resources or redirect_map.")
]
QueryText = Annotated[
    str,
    typer.Argument(
        metavar="[OQL]", help="OQL or Oncrawl's JSON. Empty means all rows, and - reads stdin.", show_default=False
    ),
]
OutFolder = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="The crawl's folder. Default: a new one in the workspace.")
]
OutputFile = Annotated[Path | None, typer.Option("--output", metavar="FILE", help="Write here, not to stdout.")]
CountOnly = Annotated[bool, typer.Option("--count", help="Print only the number of rows.")]
Before = Annotated[
    str | None,
    typer.Option("--before", metavar="CRAWL", help="For views of changes. Default: the site's previous crawl."),
]
HostMap = Annotated[
    list[str] | None,
    typer.Option(
        "--map-host", metavar="HOST=HOST", help="Treat two hosts as one. Repeatable. Default: the start hosts."
    ),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE.toml", help="A file of settings. Flags override it.")
]
OutputFormat = Annotated[
    Format | None,
    typer.Option("--format", case_sensitive=False, help="Default: by the extension of --output, else table."),
]

Rate = Annotated[
    float | None, flag("Requests", "Requests a second to a host. 0 lifts the cap. Default: 10.", metavar="N")
]
Concurrency = Annotated[int | None, flag("Requests", "Requests at once to a host. Default: 8.", metavar="N")]
Timeout = Annotated[float | None, flag("Requests", "Seconds for a whole request. Default: 30.", metavar="N")]
UserAgent = Annotated[str | None, flag("Requests", "The User-Agent, which also picks the robots.txt group.")]
Headers = Annotated[
    list[str] | None,
    flag("Requests", "A header for the crawl's hosts. Repeatable.", "--header", metavar="NAME:VALUE"),
]
Cookies = Annotated[
    list[str] | None,
    flag("Requests", "A cookie for the crawl's hosts. Repeatable.", "--cookie", metavar="NAME=VALUE"),
]
BasicAuth = Annotated[
    str | None,
    flag("Requests", "A login for the crawl's hosts.", metavar="USER:PASSWORD", envvar="LINKATLAS_BASIC_AUTH"),
]
Proxy = Annotated[str | None, flag("Requests", "An HTTP proxy for all requests.", metavar="URL")]
ConnectTo = Annotated[
    list[str] | None,
    flag("Requests", "Reach a host at another address. Repeatable.", "--connect-to", metavar="HOST=IP:PORT"),
]
CaFile = Annotated[str | None, flag("Requests", "A further certificate to trust, in PEM format.", metavar="FILE")]
IgnoreRobots = Annotated[bool | None, flag("Scope", "Ignore robots.txt. For sites that you own.", "--ignore-robots")]
RenderMode = Annotated[Render | None, flag("Rendering", "When to use the browser. Default: auto.")]
Settle = Annotated[
    float | None, flag("Rendering", "Seconds of virtual time that a page gets. Default: 5.", metavar="N")
]
Browser = Annotated[str | None, flag("Rendering", "The Chrome, Edge or Chromium to use.", metavar="PATH")]
ZoneRules = Annotated[
    list[str] | None,
    flag("Extraction", "A CSS selector for a zone. Repeatable.", "--zone", metavar="ZONE=SELECTOR"),
]
CustomFields = Annotated[
    list[str] | None,
    flag("Extraction", "A custom page field. Repeatable.", "--field", metavar="NAME=SELECTOR"),
]

# The settings that are tables, with the flag that fills each.
_TABLES = {
    "headers": "--header",
    "cookies": "--cookie",
    "connect_to": "--connect-to",
    "zones": "--zone",
    "fields": "--field",
}


def given_settings(context: typer.Context, config: Path | None) -> dict[str, Any]:
    """The config file's settings, under those of the command's parameters that are named like one."""
    from crawler.settings import Settings, read_config, table_of

    values = read_config(config) if config else {}
    for name, value in context.params.items():
        if name not in Settings.model_fields or value is None or value == () or value == []:
            continue
        if name in _TABLES:
            value = values.get(name, {}) | table_of(name, value, _TABLES[name])
        values[name] = list(value) if isinstance(value, tuple) else value
    return values
