"""What the page asks for beside Streamlit: downloads, uploads, and help while typing."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from crawler.errors import CrawlError
from explorer.analysis.segment_file import to_toml
from explorer.catalogue import DATASETS
from explorer.export.writing import write
from explorer.files import EXPORT_FORMATS, Format, slug
from explorer.hosting.desk import Desk, RefusedError
from explorer.hosting.place import DETAILS, Place
from explorer.query.core import Session
from explorer.query.shortcuts import shortcuts_for
from explorer.query.suggestions import known_values
from explorer.query.urls import find_url
from explorer.server.work import download, while_connected
from explorer.sharing.bundle import write_bundle
from explorer.sharing.snapshot import Sheet, sheet_of, snapshot
from explorer.views.file import MAX_NAME, SUFFIX, make_view
from explorer.views.offered import find_view
from explorer.views.store import StoredView
from oql.completion import complete
from oql.errors import OqlError, either
from oql.json_reader import is_json
from oql.parser import MAX_BYTES, parse

Handler = Callable[[Request, Desk], Awaitable[Response]]
_ASSETS = Path(__file__).parents[1] / "ui" / "assets"
_MAX_UPLOAD_BYTES = 100_000_000_000


def routes() -> list[BaseRoute]:
    handlers: dict[str, tuple[str, Handler]] = {
        "export": ("GET", _export),
        "snapshot": ("GET", _snapshot),
        "bundle": ("GET", _bundle),
        "view": ("GET", _view_file),
        "segments": ("GET", _segments_file),
        "shortcuts": ("GET", _shortcuts),
        "values": ("GET", _values),
        "complete": ("POST", _complete),
        "lint": ("POST", _lint),
        "upload": ("PUT", _upload),
    }
    return [
        *(Route(f"/api/{name}", _explained(handler), methods=[method]) for name, (method, handler) in handlers.items()),
        Mount("/ui", StaticFiles(directory=_ASSETS)),
    ]


def _explained(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return await handler(request, request.state.desk)
        except (CrawlError, OqlError) as error:
            return PlainTextResponse(str(error), 403 if isinstance(error, RefusedError) else 400)
        except ClientDisconnect:
            return Response(status_code=400)

    return endpoint


async def _export(request: Request, desk: Desk) -> Response:
    place, extension = desk.place(request.query_params), request.query_params.get("format", "csv").lower()
    if extension not in EXPORT_FORMATS:
        raise CrawlError(f"Choose {either(EXPORT_FORMATS)} as the format.")

    def export(out: BinaryIO, session: Session) -> None:
        _, plan = session.prepare(place.dataset, place.query)
        write(Format(extension), plan.names, partial(session.pieces, plan), out, is_file=True)

    name = f"{slug(place.crawl, keep='.')}-{slug(place.view.rpartition('/')[2] or place.dataset)}.{extension}"
    return await download(request, name, lambda out: desk.use(place, partial(export, out)))


def _chosen_views(request: Request, desk: Desk) -> list[StoredView]:
    offered = desk.views(desk.crawl_in(request.query_params))
    return [find_view(offered, key) for key in request.query_params.getlist("with")]


def _filter_of(text: str) -> object:
    return text if is_json(text) else parse(text).filter


def _shown_view(place: Place, desk: Desk) -> StoredView:
    """The view that an address opens. Other columns or another order leave it its name."""
    for stored in desk.views(place.crawl):
        if stored.key == place.view:
            view = stored.view.changed(**place.content.view_fields())
            is_same = _filter_of(view.query) == _filter_of(stored.view.query) and view.what_if == stored.view.what_if
            return replace(stored, view=view if is_same else view.changed(name=f"{view.name[: MAX_NAME - 9]} (edited)"))
    name = DATASETS[place.dataset].label if place.dataset in DATASETS else "Rows"
    return StoredView("", make_view(name=name, **place.content.view_fields()), "saved")


async def _snapshot(request: Request, desk: Desk) -> Response:
    place = desk.place(request.query_params)
    views = _chosen_views(request, desk) or [_shown_view(place, desk)]

    def sheet(stored: StoredView) -> Sheet:
        shown = replace(Place.of_view(place.crawl, stored), before=place.before, hosts=place.hosts)
        return desk.use(desk.completed(shown), partial(sheet_of, stored))

    name = f"{slug(place.crawl, keep='.')}-{slug(views[0].view.name, 'view') if len(views) == 1 else 'views'}.html"
    return await download(request, name, lambda out: out.write(snapshot(list(map(sheet, views)))))


async def _bundle(request: Request, desk: Desk) -> Response:
    # It holds the crawl's settings, which a read-only link does not show.
    desk.workshop()
    crawl, views = desk.crawl_in(request.query_params), [stored.view for stored in _chosen_views(request, desk)]
    name = f"{slug(crawl, 'crawl', keep='.')}.linkatlas.zip"
    return await download(request, name, partial(write_bundle, desk.path_of(crawl), views, desk.segments(crawl)))


async def _view_file(request: Request, desk: Desk) -> Response:
    view = _shown_view(desk.place(request.query_params), desk).view
    return await download(request, slug(view.name, "view") + SUFFIX, lambda out: out.write(view.to_bytes()))


async def _segments_file(request: Request, desk: Desk) -> Response:
    text = to_toml(desk.segments(desk.crawl_in(request.query_params)).rules)
    return await download(request, "segments.toml", lambda out: out.write(text.encode()))


async def _answer(request: Request, desk: Desk, answer: Callable[[Session], Any]) -> Response:
    parameters = request.query_params
    # The earlier crawl of a comparison can have custom fields of its own.
    place = (
        Place.from_parameters(parameters, desk.crawl_in(parameters))
        if parameters.get("before")
        else Place(desk.crawl_in(parameters))
    )
    return JSONResponse(await while_connected(request, lambda: desk.use(place, answer)))


async def _shortcuts(request: Request, desk: Desk) -> Response:
    def menu() -> list[tuple[str, str]]:
        place = desk.place(request.query_params)
        crawl, url = desk.home_of(place, place.url)
        if (known := desk.use(Place(crawl), partial(find_url, url=url))) is None:
            return []
        shortcuts = shortcuts_for(known.url, known.kind)
        links = [(label, Place(crawl).showing(rows).link()) for label, rows in shortcuts.items()]
        return [*links, ("URL details", Place(crawl, DETAILS, url=known.url).link())]

    return JSONResponse(await while_connected(request, menu))


async def _values(request: Request, desk: Desk) -> Response:
    parameters = request.query_params

    def values(session: Session) -> list[str]:
        dataset = session.catalogue.dataset(parameters.get("dataset", ""))
        field = dataset.fields.get(parameters.get("field", ""))
        return known_values(session, dataset, field, parameters.get("typed", "")) if field else []

    return await _answer(request, desk, values)


async def _query_text(request: Request) -> str:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > MAX_BYTES:
            raise OqlError("The query is longer than 1 MB. Split it into several.")
    return body.decode(errors="replace")


async def _complete(request: Request, desk: Desk) -> Response:
    text, parameters = await _query_text(request), request.query_params
    cursor = parameters.get("cursor", "")
    at = int(cursor) if cursor.isdecimal() and len(cursor) < 12 else len(text)

    def suggest(session: Session) -> dict[str, Any]:
        found = complete(text, at, session.catalogue, parameters.get("dataset", ""), partial(known_values, session))
        return {"span": found.span, "suggestions": [item._asdict() for item in found.suggestions]}

    return await _answer(request, desk, suggest)


async def _lint(request: Request, desk: Desk) -> Response:
    text = await _query_text(request)

    def problem(session: Session) -> dict[str, Any] | None:
        try:
            session.prepare(request.query_params.get("dataset", ""), text)
        except OqlError as error:
            return {"message": error.message, "span": error.span or (0, len(text))}
        return None

    return await _answer(request, desk, problem)


async def _upload(request: Request, desk: Desk) -> Response:
    """To disk as it comes, since Streamlit's own upload holds the whole file in memory."""
    path, size = desk.workshop().new_upload(), request.headers.get("content-length", "")
    if not size.isdecimal() or int(size) > _MAX_UPLOAD_BYTES:
        raise CrawlError("An upload must state its size, and be at most 100 GB.")
    try:
        with path.open("wb") as file:
            async for piece in request.stream():
                await run_in_threadpool(file.write, piece)
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise CrawlError(f"Can't store the file: {error.strerror}.") from None
        raise
    return PlainTextResponse(path.name)
