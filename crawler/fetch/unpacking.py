"""Undoes a body's compression, as leniently as a browser and never far past a limit."""

import re
import sys
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import brotli
from multidict import MultiMapping

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"
GZIP_START = b"\x1f\x8b"
_ZSTD_START = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
# The bytes that the MIME Sniffing Standard takes as a sign that data is not text.
_BINARY = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_PIECE_BYTES = 16 * 1024
_MAX_LAYERS = 10
_MAX_STREAMS = 100_000


class Unpacked(NamedTuple):
    data: bytes
    """What could be unpacked. It is longer than the limit if the body is."""
    is_whole: bool


def encodings_in(headers: MultiMapping[str]) -> list[str]:
    """The names in Content-Encoding, in the order in which they were applied."""
    return ",".join(headers.getall("Content-Encoding", [])).lower().replace(",", " ").split()


def unpack(data: bytes, encodings: Sequence[str], limit: int) -> Unpacked:
    """Unknown names are passed over, since servers put charsets and words such as `none` there."""
    known = [name for name in encodings if name in _FORMATS]
    if len(known) > _MAX_LAYERS:
        return Unpacked(b"", False)
    is_whole = True
    for name in reversed(known):
        if data:
            data, is_layer_whole = _unpack_streams(_FORMATS[name], data, limit)
            is_whole &= is_layer_whole
    return Unpacked(data, is_whole)


def is_still_packed(text: bytes, encodings: Sequence[str]) -> bool:
    """Whether what should be text is in a format that the server did not name, or that we do not know."""
    if text.startswith(GZIP_START):
        return True
    has_unknown = not _FORMATS.keys() >= set(encodings)
    return has_unknown and not text.startswith((b"\xff\xfe", b"\xfe\xff")) and bool(_BINARY.search(text, 0, 512))


class _Decoder(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _BrotliDecoder:
    unused_data = b""

    def __init__(self) -> None:
        self._decoder = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self._decoder.is_finished())

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        return bytes(self._decoder.process(data, output_buffer_limit=max_length))


class _Format(NamedTuple):
    new_decoder: Callable[[], _Decoder]
    next_stream: Callable[[bytes, int], int | None]
    """Where a stream starts, given where the one before ended, or 0 for the first."""


def _after_gzip_header(data: bytes, end: int) -> int | None:
    """zlib would check the sums that follow each stream, which browsers do not, and some servers get wrong."""
    at = end + 8 if end else 0
    if not data.startswith(GZIP_START, at):
        return None
    flags, at = int.from_bytes(data[at + 3 : at + 4]), at + 10
    if flags & 4:
        at += 2 + int.from_bytes(data[at : at + 2], "little")
    for name_or_comment in (8, 16):
        if flags & name_or_comment:
            at = data.find(b"\0", at) + 1 or len(data)
    return at + (flags & 2)


def _after_zlib_header(data: bytes, end: int) -> int | None:
    """Many servers leave the header out."""
    if end:
        return None
    return 2 if data[0] & 15 == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0 else 0


_inflater = partial(zlib.decompressobj, -zlib.MAX_WBITS)
_FORMATS = {
    "gzip": _Format(_inflater, _after_gzip_header),
    "x-gzip": _Format(_inflater, _after_gzip_header),
    "deflate": _Format(_inflater, _after_zlib_header),
    "br": _Format(_BrotliDecoder, lambda _, end: None if end else 0),
    "zstd": _Format(zstd.ZstdDecompressor, lambda data, end: end if _ZSTD_START.match(data, end) else None),
}


def _unpack_streams(packing: _Format, data: bytes, limit: int) -> Unpacked:
    """Whatever follows the last stream is ignored, such as a cache's comment."""
    parts: list[bytes] = []
    end: int | None = 0
    while end is not None and len(parts) < _MAX_STREAMS:
        if (start := packing.next_stream(data, end)) is None:
            return Unpacked(b"".join(parts), bool(parts))
        part, end = _unpack_stream(packing, data, start, limit, len(data))
        parts.append(part)
        limit -= len(part)
    return Unpacked(b"".join(parts), False)


def _unpack_stream(packing: _Format, data: bytes, start: int, limit: int, fault_from: int) -> tuple[bytes, int | None]:
    """The stream's content, and where it ends if it does."""
    decoder = packing.new_decoder()
    parts: list[bytes] = []
    at, room = start, limit + 1
    while at < len(data) and room > 0 and not decoder.eof:
        piece = data[at : at + (_PIECE_BYTES if at < fault_from else 1)]
        try:
            parts.append(decoder.decompress(piece, room))
        except (zlib.error, brotli.error, zstd.ZstdError):
            if at >= fault_from:
                return b"".join(parts), None
            # An error takes the piece's good output with it, so that piece is read again a byte at a time.
            return _unpack_stream(packing, data, start, limit, at)
        at += len(piece)
        room -= len(parts[-1])
    return b"".join(parts), at - len(decoder.unused_data) if decoder.eof else None
