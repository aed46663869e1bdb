"""A page's HTML as the journal keeps it: the DOM if the page was rendered, else the served bytes."""

from typing import Any

from crawler.extract.document import Document, Dom, Headers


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
