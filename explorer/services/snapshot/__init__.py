"""One HTML file with the rows of some views. It needs no server and makes no request."""

SNAPSHOT_ROWS = 10_000
"""A snapshot holds this many rows of each view, unless told otherwise."""
MOST_SNAPSHOT_ROWS = 200_000
