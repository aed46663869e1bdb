"""Turns the journal of a crawl into its tables."""
