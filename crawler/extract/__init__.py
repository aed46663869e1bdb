"""Reads links, resources and page fields from HTML. Does no I/O."""
