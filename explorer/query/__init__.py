"""The one query core, and the queries that the explorer builds for its users."""
