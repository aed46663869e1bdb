"""The explorer's screens. Each has a `show(context)`."""
