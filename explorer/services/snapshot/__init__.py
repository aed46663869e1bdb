"""One HTML file with the rows of some views. It needs no server and makes no request."""

SNAPSHOT_ROWS = 10_000
"""The rows of each view that a snapshot holds, unless told otherwise."""
MOST_SNAPSHOT_ROWS = 200_000
