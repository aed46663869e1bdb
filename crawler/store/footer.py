"""Reads the names of a Parquet file's columns.

Every query asks this of every table. Arrow takes too long to import for that, and DuckDB reads the whole footer,
which is large in a large file. The names come first in it, in Thrift's compact encoding.
"""

import os
from pathlib import Path
from typing import Any, BinaryIO

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _BINARY, _STRUCT = 1, 2, 3, 4, 5, 6, 8, 12
_NAME, _CHILDREN = 4, 5
_LONG_LIST = 15


def column_names(path: Path) -> tuple[str, ...] | None:
    """The result is None if the file is gone or its footer is damaged."""
    try:
        with path.open("rb") as file:
            file.seek(-8, os.SEEK_END)
            size, magic = int.from_bytes(file.read(4), "little"), file.read(4)
            if magic != b"PAR1":
                return None
            file.seek(-8 - size, os.SEEK_END)
            # The version comes first, and then the header of the list that is the schema.
            _value(file, file.read(1)[0] & 15)
            if file.read(2)[1] >> 4 == _LONG_LIST:
                _number(file)
            return _element(file)[1]
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _element(file: BinaryIO) -> tuple[str, tuple[str, ...]]:
    """The result has the element's name and those of its children, which follow it depth first."""
    fields = _struct(file)
    return fields[_NAME].decode(), tuple(_element(file)[0] for _ in range(fields.get(_CHILDREN, 0)))


def _struct(file: BinaryIO) -> dict[int, Any]:
    fields, number = {}, 0
    while header := file.read(1)[0]:
        number = number + (header >> 4) if header >> 4 else _value(file, _I16)
        fields[number] = _value(file, header & 15)
    return fields


def _value(file: BinaryIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        # The lowest bit is the sign, and nothing that we use is negative.
        return _number(file) >> 1
    if kind == _BINARY:
        return file.read(_number(file) & 0xFFFFFF)
    if kind == _STRUCT:
        return _struct(file)
    if kind == _BYTE:
        return file.read(1)
    return {_TRUE: True, _FALSE: False}[kind]


def _number(file: BinaryIO) -> int:
    number = shift = 0
    while (byte := file.read(1)[0]) & 128:
        number |= (byte & 127) << shift
        shift += 7
    return number | byte << shift
