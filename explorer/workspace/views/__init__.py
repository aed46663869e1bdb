"""Saved views: their file, the folder that holds them, and the ones that ship with linkatlas."""
