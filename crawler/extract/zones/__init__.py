"""Gives each part of one page a zone. `crawler.analyse.zones` then adds what only the whole site shows."""
