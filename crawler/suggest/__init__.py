"""Finds the links that a site could add: where in its text, in which words, and what each would gain."""
