"""The crawl folder: its manifest, its journal and its tables."""
