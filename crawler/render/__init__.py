"""Runs a served page in a browser and returns its DOM."""
