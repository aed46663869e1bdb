"""This is the one definition of a broken URL: it answers with a client error or a server error."""

_FIRST_ERROR_CODE = 400


def is_broken(status_code: int) -> bool:
    return status_code >= _FIRST_ERROR_CODE


def broken_filter(field: str = "status_code") -> str:
    """The result tests a field that holds a status code, in OQL and in SQL alike."""
    return f"{field} >= {_FIRST_ERROR_CODE}"
