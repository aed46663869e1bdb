"""A page's HTML as the journal keeps it: the DOM if the page was rendered, else the served bytes."""

from collections.abc import Collection
from typing import Any

from crawler.extract.document import Document, Dom, Headers
from crawler.store.journal import Journal, read_file


def html_row(sequence: int, document: Document) -> dict[str, Any]:
    return {
        "sequence": sequence,
        "identity": document.identity,
        "url": document.url,
        "content_type": document.headers.content_type,
        "dom_url": document.dom.url if document.dom else None,
        "html": document.dom.html.encode() if document.dom else document.body,
    }


def stored_document(row: dict[str, Any]) -> Document:
    """Enough of the document to find the same elements in the same order."""
    dom = Dom(row["html"].decode(), row["dom_url"]) if row["dom_url"] else None
    return Document(row["identity"], row["url"], b"" if dom else row["html"], Headers(row["content_type"]), dom)


def find_documents(journal: Journal, identities: Collection[str]) -> dict[str, Document]:
    """The latest stored HTML of those of the pages that have any."""
    found: dict[str, Document] = {}
    for path in reversed(journal.files("html")):
        if not (wanted := set(identities) - set(found)):
            break
        stored = read_file(path, ["identity"])["identity"].to_pylist()
        if numbers := [number for number, identity in enumerate(stored) if identity in wanted]:
            rows = read_file(path).take(numbers).sort_by("sequence").to_pylist()
            found |= {row["identity"]: stored_document(row) for row in rows}
    return found
