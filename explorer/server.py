"""Serves the explorer to this machine alone."""

import os
import socket
import sys
import threading
import time
import webbrowser
from functools import partial
from pathlib import Path

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from crawler.errors import CrawlError
from explorer.library import Library
from explorer.ui.app import show_explorer
from explorer.view import View
from explorer.workspace import Workspace

_ADDRESS = "127.0.0.1"
_DEFAULT_PORTS = range(8501, 8601)
# Set in code, so that no config file or environment variable of Streamlit's can undo them.
_CONFIG = {
    "server.address": _ADDRESS,
    "server.baseUrlPath": "",
    "server.headless": True,
    "server.showEmailPrompt": False,
    "server.fileWatcherType": "none",
    "server.enableAgentApi": False,
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.developmentMode": False,
    "global.disableWidgetStateDuplicationWarning": True,
    "logger.level": "warning",
    "logger.hideWelcomeMessage": True,
    "theme.light.primaryColor": "#0f766e",
    "theme.dark.primaryColor": "#2dd4bf",
    "theme.baseFontSize": 15,
}


class LocalOnly:
    """Refuses requests that another web site makes a browser send here, by DNS rebinding or otherwise."""

    def __init__(self, app: ASGIApp, library: Library) -> None:
        self._app, self._library = app, library

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and not _is_local(Headers(scope=scope)):
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 1008})
                return
            app = PlainTextResponse(f"The explorer answers only at {_ADDRESS} and localhost.", 403)
        elif scope["type"] == "http" and scope["path"] == "/" and not scope["query_string"]:
            # So that even the first URL names its crawl, and means the same when pasted later.
            app = RedirectResponse("/" + View.opening(self._library.default(), "links").link())
        await app(scope, receive, send)


def _is_local(headers: Headers) -> bool:
    host = headers.get("host", "")
    return host.partition(":")[0] in (_ADDRESS, "localhost") and headers.get("origin") in (
        None,
        f"http://{host}",
    )


def serve(workspace: Workspace, crawl: Path | None, port: int | None = None, open_browser: bool = True) -> None:
    """Run until Ctrl-C."""
    library = Library(workspace, crawl)
    port = _free_port(port)
    threading.Thread(target=_announce, args=(port, open_browser), daemon=True).start()
    app = st.App(partial(show_explorer, library), middleware=[Middleware(LocalOnly, library=library)])
    app.run(config={**_CONFIG, "server.port": port})


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else _DEFAULT_PORTS:
        try:
            socket.create_server((_ADDRESS, port)).close()
        except OSError as error:
            problem = os.strerror(error.errno or 0)
        else:
            return port
    raise CrawlError(f"Can't listen on port {port}: {problem}. Choose another with --port.")


def _announce(port: int, open_browser: bool) -> None:
    while True:
        try:
            socket.create_connection((_ADDRESS, port)).close()
            break
        except OSError:
            time.sleep(0.05)
    url = f"http://{_ADDRESS}:{port}/"
    print(f"The explorer is at {url} (Ctrl-C stops it).", file=sys.stderr, flush=True)
    if open_browser:
        webbrowser.open(url)
