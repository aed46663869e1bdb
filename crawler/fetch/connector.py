"""Puts `AnswerRepair` between each connection and aiohttp's parser, for which aiohttp has no public hook."""

import asyncio
from functools import partial
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver
from aiohttp.client_proto import ResponseHandler

from crawler.fetch.repair import AnswerRepair, InvalidAnswerError


class RepairingConnector(aiohttp.TCPConnector):
    def __init__(self, resolver: AbstractResolver) -> None:
        super().__init__(limit=0, resolver=resolver, ttl_dns_cache=300)
        handler: type[ResponseHandler] = _RepairingHandler
        self._factory = partial(handler, loop=asyncio.get_running_loop())


class _RepairingHandler(ResponseHandler):
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self._repair = AnswerRepair(has_body=True)
        self._requests = 0
        self._too_early = b""

    def set_response_params(self, **params: Any) -> None:
        """aiohttp calls this before each request."""
        super().set_response_params(**params)
        self._repair = AnswerRepair(has_body=not params.get("skip_payload"))
        self._requests += 1
        if self._too_early:
            data, self._too_early = self._too_early, b""
            self.data_received(data)

    def data_received(self, data: bytes) -> None:
        if not self._requests:
            self._too_early += data
            return
        try:
            repaired = data and self._repair.feed(data)
        except InvalidAnswerError as error:
            # On a used connection this may be the rest of the last answer. aiohttp then asks again on a new one.
            if self._requests == 1:
                self.set_exception(error)
            self._hang_up()
            return
        # With no data, aiohttp is asking its parser to go on after a pause.
        if repaired or not data:
            super().data_received(repaired)
        if self._repair.must_close:
            self.force_close()
            # A paused parser still holds part of the body, which a closed connection would lose.
            if not self._reading_paused:
                self._hang_up()

    def connection_lost(self, exc: BaseException | None) -> None:
        if self._repair.is_in_head_of_redirect:
            self.data_received(b"\n")
        # aiohttp would take a reset for the proper end of such a body.
        if exc and self._repair.ends_with_connection and self._payload:
            self._payload.set_exception(aiohttp.ClientPayloadError())
        super().connection_lost(exc)

    def _hang_up(self) -> None:
        self.force_close()
        if self.transport:
            self.transport.abort()
