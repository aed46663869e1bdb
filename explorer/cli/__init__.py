"""The `linkatlas` command."""
