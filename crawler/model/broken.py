"""This is the one definition of a broken URL: a request for it ends in an error, gets no answer, or never ends."""

from crawler.model.fields import FetchStatus

FIRST_ERROR_CODE = 400
NO_ANSWER = (
    FetchStatus.TIMEOUT, FetchStatus.DNS_ERROR, FetchStatus.TLS_ERROR, FetchStatus.CONNECTION_FAILED,
    FetchStatus.CONNECTION_RESET, FetchStatus.INVALID_RESPONSE,
)  # fmt: skip
MAY_WORK = "A browser may accept it"
"""The `status` of a failure ends with this if the URL may not be broken for people."""


def is_broken(status_code: int) -> bool:
    return status_code >= FIRST_ERROR_CODE


def broken_filter(field: str = "status_code") -> str:
    """The result tests a field that holds a status code, in OQL and in SQL alike."""
    return f"{field} >= {FIRST_ERROR_CODE}"


def broken_sql(is_endless: str, final: str) -> str:
    """`final` names the row of the URL at the end of any redirects. The result is NULL if that can't tell."""
    failures = ", ".join(f"'{status}'" for status in NO_ANSWER)
    return (
        f"CASE WHEN {is_endless} THEN true"
        f" WHEN {final}.status_code IS NOT NULL THEN {broken_filter(f'{final}.status_code')}"
        f" WHEN {final}.fetch_status IN ({failures}) AND ends_with({final}.status, '{MAY_WORK}') IS NOT TRUE THEN true"
        " END"
    )
