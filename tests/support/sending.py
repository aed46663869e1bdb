"""Sends requests with no crawl around them, and answers them with exact bytes."""

import asyncio

from multidict import CIMultiDict

from crawler.base.event_loop import run
from crawler.fetch.transport import Transport
from crawler.model.settings import validate


def send_all(urls, options, method="GET", read="html", limit=1_000_000):
    """The answers to requests that one transport makes in turn."""

    async def sending():
        transport = Transport(validate(options))
        try:
            return [await transport.send(url, method, CIMultiDict(), None, read, limit) for url in urls]
        finally:
            await transport.close()
            await asyncio.sleep(0)

    return run(sending())


def send(url, options, **how):
    return send_all([url], options, **how)[0]


def raw(data):
    """A route that writes these bytes and hangs up."""
    return lambda request: request.wfile.write(data) and None
