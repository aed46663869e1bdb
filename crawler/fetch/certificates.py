"""Reads the certificates that an authority publishes, for servers that leave theirs out."""

import re
import ssl
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

Details = Mapping[str, Any]
"""A certificate's fields, as the `ssl` module gives them."""

_PEM = re.compile(rb"-----BEGIN [A-Z0-9]+-----([^-]+)")
_DER_START = re.compile(rb"(?=\x30\x82(..)\x30[\x81\x82])", re.DOTALL)
_MAX_CANDIDATES = 20


class Intermediate(NamedTuple):
    der: bytes
    details: Details


def missing_issuer_urls(chain: Sequence[Details]) -> list[str]:
    """Where the certificates say that their issuers are, for those issuers that the chain lacks."""
    subjects = [details.get("subject") for details in chain]
    return [url for details in chain if details.get("issuer") not in subjects for url in details.get("caIssuers", ())]


def intermediates_in(file: bytes) -> Iterator[Intermediate]:
    """The file may be DER, PEM or a PKCS #7 bundle. No root is ever given, since loading one would trust it."""
    with suppress(ValueError):
        file = b"".join(map(b64decode, _PEM.findall(file))) or file
    for start in islice(_DER_START.finditer(file), _MAX_CANDIDATES):
        der = file[start.start() : start.start() + 4 + int.from_bytes(start[1])]
        reader = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        with suppress(ssl.SSLError, ValueError):
            reader.load_verify_locations(cadata=der)
            found: list[Any] = reader.get_ca_certs()
            if len(found) == 1 and _letters(found[0]["subject"]) != _letters(found[0]["issuer"]):
                yield Intermediate(der, found[0])


def _letters(name: Sequence[Sequence[tuple[str, str]]]) -> list[str]:
    """OpenSSL takes a certificate for a root if its two names match but for case, spaces and some order."""
    return sorted(letter.lower() for part in name for _, value in part for letter in value if letter > " ")
