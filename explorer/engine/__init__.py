"""Runs OQL plans on DuckDB and exports their rows. It names no dataset."""
