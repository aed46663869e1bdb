"""What the page asks for beside Streamlit: downloads, uploads, and help while typing."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from crawler.errors import CrawlError
from explorer.export import write
from explorer.files import EXPORT_FORMATS, Format, slug
from explorer.hosting.desk import Desk, RefusedError
from explorer.hosting.place import DETAILS, Place
from explorer.query.core import Session
from explorer.query.shortcuts import shortcuts_for
from explorer.query.suggestions import known_values
from explorer.query.urls import find_url
from explorer.server.work import download, while_connected
from explorer.sharing.bundle import write_bundle
from explorer.sharing.snapshot import snapshot
from explorer.views.file import SUFFIX, View, make_view
from explorer.views.offered import find_view
from oql.completion import complete
from oql.errors import OqlError, either
from oql.parser import MAX_BYTES

Handler = Callable[[Request, Desk], Awaitable[Response]]
_ASSETS = Path(__file__).parents[1] / "ui" / "assets"
_MAX_UPLOAD_BYTES = 100_000_000_000


def routes() -> list[BaseRoute]:
    handlers: dict[str, tuple[str, Handler]] = {
        "export": ("GET", _export),
        "snapshot": ("GET", _snapshot),
        "bundle": ("GET", _bundle),
        "view": ("GET", _view_file),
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
        batches = session.batches(session.prepare(place.dataset, place.query)[1])
        write(Format(extension), batches, out, is_file=True)

    name = f"{slug(place.crawl, keep='.')}-{slug(place.view.rpartition('/')[2] or place.dataset)}.{extension}"
    return await download(request, name, lambda out: desk.use(place.crawl, partial(export, out)))


def _chosen_views(request: Request, desk: Desk) -> list[View]:
    offered = desk.views(desk.crawl_in(request.query_params))
    return [find_view(offered, key).view for key in request.query_params.getlist("with")]


def _shown_view(request: Request, desk: Desk) -> View:
    """The view that an address opens. With a query that is no stored view's, it is named for its dataset."""
    place = desk.place(request.query_params)
    for stored in desk.views(place.crawl):
        if (stored.key, stored.view.dataset, stored.view.query) == (place.view, place.dataset, place.query):
            return stored.view
    return make_view(name=place.dataset.capitalize(), dataset=place.dataset, query=place.query)


async def _snapshot(request: Request, desk: Desk) -> Response:
    crawl, views = desk.crawl_in(request.query_params), _chosen_views(request, desk) or [_shown_view(request, desk)]
    name = f"{slug(crawl, keep='.')}-{slug(views[0].name, 'view') if len(views) == 1 else 'views'}.html"
    return await download(request, name, lambda out: out.write(desk.use(crawl, partial(snapshot, views=views))))


async def _bundle(request: Request, desk: Desk) -> Response:
    # It holds the crawl's settings, which a read-only link does not show.
    desk.workshop()
    crawl, views = desk.crawl_in(request.query_params), _chosen_views(request, desk)
    name = f"{slug(crawl, 'crawl', keep='.')}.linkatlas.zip"
    return await download(request, name, partial(write_bundle, desk.path_of(crawl), views))


async def _view_file(request: Request, desk: Desk) -> Response:
    view = _shown_view(request, desk)
    return await download(request, slug(view.name, "view") + SUFFIX, lambda out: out.write(view.to_bytes()))


async def _answer(request: Request, desk: Desk, answer: Callable[[Session], Any]) -> Response:
    crawl = desk.crawl_in(request.query_params)
    return JSONResponse(await while_connected(request, lambda: desk.use(crawl, answer)))


async def _shortcuts(request: Request, desk: Desk) -> Response:
    crawl, url = desk.crawl_in(request.query_params), request.query_params.get("url", "")

    def menu(session: Session) -> list[tuple[str, str]]:
        if (known := find_url(session, url)) is None:
            return []
        shortcuts = shortcuts_for(known.url, known.kind)
        links = [(label, Place.of_rows(crawl, rows).link()) for label, rows in shortcuts.items()]
        return [*links, ("URL details", Place(crawl, DETAILS, url=known.url).link())]

    return await _answer(request, desk, menu)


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
