"""The loop that takes pages from the frontier, visits them and records what they gave."""
