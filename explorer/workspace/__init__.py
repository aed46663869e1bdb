"""Sites, and their crawls, views, segments and zone rules, on disk."""
