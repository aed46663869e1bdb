"""A button that takes a file."""

from collections.abc import Callable
from uuid import uuid4

from explorer.ui.component import mount


def upload_button(key: str, label: str, accept: str, on_file: Callable[[str, str], object]) -> None:
    """`on_file` gets the upload's name in the workshop, and the file's own."""
    # Each run draws it anew, which makes it ready for another file.
    data = {"label": label, "accept": accept, "run": uuid4().hex}
    mount("upload", key, data, lambda file: on_file(file["upload"], file["name"]))
