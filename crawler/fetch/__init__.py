"""Asks servers for URLs, politely and safely."""
