"""Files that take views and crawls to other people."""

SNAPSHOT_ROWS = 10_000
"""The rows of each view that a snapshot holds, unless told otherwise."""
