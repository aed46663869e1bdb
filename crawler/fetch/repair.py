"""Rewrites an answer that a browser would read as one that a strict HTTP parser accepts."""

import re
from collections.abc import Callable

MAX_HEAD_BYTES = 256 * 1024
# Chromium allows four stray bytes before the status line, such as a byte order mark.
_HEAD_START = re.compile(rb"[\r\n]*+.{0,4}?(?=HTTP)", re.IGNORECASE | re.DOTALL)
_HEAD_END = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(rb"HTTP(\S*)[ \t]*(\d*)\S*[ \t]*([^\r\n]*)", re.IGNORECASE)
_REDIRECT_LINES = re.compile(rb"HTTP/\S+ 3\d\d(?>.*?\nLocation *:).*\n", re.IGNORECASE | re.DOTALL)
_FOLD = re.compile(rb"\n[ \t]+")
_FIELD = re.compile(rb"\n([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)")
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]+)[ \t]*(;.*)?")
_PLAIN_FIELDS = rb"(?:(?!(?i:content-length|transfer-encoding|upgrade|sec-websocket))[\w-]++: [ -~]*+\r\n)*+"
_PLAIN_HEAD = re.compile(
    rb"HTTP/1\.1 200 OK\r\n%bContent-Length: (\d{1,18})\r\n%b\r\n" % (_PLAIN_FIELDS, _PLAIN_FIELDS)
)


class InvalidAnswerError(ValueError):
    """A browser would not read this either."""


class AnswerRepair:
    """Takes the bytes of one answer as they arrive. It follows Chromium's rules for where the body ends."""

    def __init__(self, has_body: bool) -> None:
        self._has_body = has_body
        self._step: Callable[[bytes], bytes] = self._head
        self._unread = b""
        self._repaired: list[bytes] = []
        self._remaining = 0
        self._is_in_trailers = False
        self.must_close = False
        """Whether bytes came that belong to no answer, after which the connection can't be used."""

    def feed(self, data: bytes) -> bytes:
        data, self._unread = self._unread + data, b""
        while data:
            data = self._step(data)
        repaired, self._repaired = self._repaired, []
        return b"".join(repaired)

    @property
    def ends_with_connection(self) -> bool:
        return self._step == self._until_closed

    @property
    def is_in_head_of_redirect(self) -> bool:
        """Whether a redirect lacks only its last, empty line. Any other answer that ends here has lost its body."""
        return self._step == self._head and bool(_REDIRECT_LINES.fullmatch(self._unread))

    def _head(self, data: bytes) -> bytes:
        # Most heads need no repair, which is much quicker to see than to rewrite them.
        if self._has_body and (plain := _PLAIN_HEAD.match(data, 0, MAX_HEAD_BYTES)):
            self._remaining, self._step = plain.end() + int(plain[1]), self._counted
            return data
        start = _HEAD_START.match(data)
        end = start and _HEAD_END.search(data, start.end(), MAX_HEAD_BYTES)
        if not (start and end):
            if len(data) > MAX_HEAD_BYTES or (not start and len(data.lstrip(b"\r\n")) >= len(b"....HTTP")):
                raise InvalidAnswerError
            self._unread = data
            return b""
        status = _STATUS_LINE.match(data, start.end())
        assert status
        # A browser takes a status line with no code for a success.
        version, code, reason = status[1], int(status[2][:4] or 200), status[3]
        if not 100 <= code <= 999:
            raise InvalidAnswerError
        if code >= 200 or code == 101:
            is_old = version.startswith((b"/1.0", b"/0."))
            fields = self._fields(data[status.end() : end.start()], is_old, code not in (101, 204, 304))
            line = b"HTTP/1.%d %d %b" % (not is_old, code, reason)
            self._repaired.append(b"\r\n".join((line, *fields, b"\r\n")).replace(b"\0", b" "))
        return data[end.end() :]

    def _fields(self, text: bytes, is_old: bool, may_have_body: bool) -> list[bytes]:
        """The lines that are fields, of which at most one says how the body ends."""
        text = _FOLD.sub(b" ", text.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
        fields: list[bytes] = []
        lengths: set[bytes] = set()
        is_chunked = False
        for name, value in _FIELD.findall(text):
            match name.lower():
                case b"content-length":
                    lengths.update(map(bytes.strip, value.split(b",")))
                case b"transfer-encoding":
                    is_chunked |= not is_old and b"chunked" in value.lower()
                # aiohttp refuses the first, and would take the second as the end of HTTP.
                case b"sec-websocket-key1" | b"upgrade":
                    pass
                case _:
                    fields.append(name + b":" + value)
        lengths.discard(b"")
        if len(lengths) > 1 and not is_chunked:
            raise InvalidAnswerError
        length = b"" if is_chunked or not lengths else lengths.pop()
        if not may_have_body:
            self._step = self._surplus
            return fields
        if length.isdigit() and len(length) < 19:
            fields.append(b"Content-Length: " + length)
            self._remaining = int(length)
            self._step = self._counted if self._remaining else self._surplus
        elif is_chunked:
            fields.append(b"Transfer-Encoding: chunked")
            self._step = self._chunks
        else:
            self._step = self._until_closed
        if not self._has_body:
            self._step = self._surplus
        return fields

    def _until_closed(self, data: bytes) -> bytes:
        self._repaired.append(data)
        return b""

    def _counted(self, data: bytes) -> bytes:
        self._repaired.append(part := data[: self._remaining])
        self._remaining -= len(part)
        if not self._remaining:
            self._step = self._surplus
        return data[len(part) :]

    def _chunks(self, data: bytes) -> bytes:
        """Passes on each piece of data as a chunk of its own, with no extensions or trailers."""
        at = 0
        while at < len(data):
            if self._remaining:
                part = data[at : at + self._remaining]
                self._repaired += (b"%x\r\n" % len(part), part, b"\r\n")
                self._remaining -= len(part)
                at += len(part)
                continue
            if (end := data.find(b"\n", at)) < 0:
                self._unread = data[at:]
                self.must_close = len(self._unread) > MAX_HEAD_BYTES
                break
            line, at = data[at:end].strip(), end + 1
            if self._is_in_trailers:
                if not line:
                    self._repaired.append(b"0\r\n\r\n")
                    self._step = self._surplus
                    return data[at:]
            elif size := _CHUNK_SIZE.fullmatch(line):
                self._remaining = int(size[1], 16)
                self._is_in_trailers = not self._remaining
            elif line:
                self._step = self._surplus
                return line
        return b""

    def _surplus(self, _data: bytes) -> bytes:
        self.must_close = True
        return b""
