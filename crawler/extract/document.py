"""What goes into the extractor, and the tree that it reads."""

from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from crawler.extract.elements import Elements
from crawler.extract.nesting import cut_at_nesting_limit

# snapshot.js wraps in this whatever an HTML parser would move, such as a link inside a link.
_GRAFT = "template[data-linkatlas-graft]"
SHADOW_ROOT = "template[shadowrootmode]"
_NEVER_TEXT = ["script", "style", "iframe", "noembed", "noframes"]
BREAKS = frozenset((
    "br", "div", "p", "h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "dd", "td", "th", "figcaption", "header", "footer",
))  # fmt: skip
_CODE = [*_NEVER_TEXT, "noscript"]


class Headers(NamedTuple):
    """The response headers that say something about the page."""

    content_type: str | None = None
    robots: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    refresh: str | None = None


@dataclass(frozen=True, slots=True)
class Dom:
    """A page as the browser left it."""

    html: str
    url: str
    """Scripts can change it, and relative links with it."""
    loaded: list[tuple[str, str]] = field(default_factory=list)
    """The URL and resource kind of each request that the page made."""
    navigated_to: str | None = None


@dataclass(frozen=True, slots=True)
class Document:
    identity: str
    url: str
    body: bytes
    headers: Headers
    dom: Dom | None = None

    def decode(self) -> tuple[str, str]:
        """The encoding and text of the served HTML."""
        return html_to_unicode(self.headers.content_type, self.body, url=self.url)


class Parsed(NamedTuple):
    tree: LexborHTMLParser
    is_whole: bool


def parse(html: str, scripting: bool) -> Parsed:
    kept = cut_at_nesting_limit(html)
    return Parsed(LexborHTMLParser(kept, scripting=scripting), len(kept) == len(html))


def parse_dom(dom: Dom) -> Parsed:
    parsed = parse(dom.html, scripting=True)
    graft(parsed.tree, _GRAFT)
    return parsed


def graft(tree: LexborHTMLParser, selector: str) -> None:
    """Replace the matching templates with their content."""
    templates = tree.css(selector)
    while templates:
        template = templates.pop()
        # Inside an <svg>, a template is an element like any other.
        content = next(iter(template.template_fragments()), template)
        templates += [inner for inner in content.css(selector) if inner.mem_id != template.mem_id]
        for child in list(content.iter(include_text=True)):
            template.insert_before(child, move=True)
        template.decompose()


def drop_code(elements: Elements, scripting: bool) -> Elements:
    """Remove what a parser keeps as text but a reader never sees, and give the elements that are left."""
    held_elements = False
    for code in elements.named(_CODE if scripting else _NEVER_TEXT):
        # Only in SVG and MathML can code hold elements.
        held_elements |= next(code.iter(), None) is not None
        code.decompose(recursive=False)
    return Elements(elements.tree) if held_elements else elements


def text_without_code(node: LexborNode) -> str | None:
    """An element's text while the tree still has its code. Of scripts, only JSON counts as text."""
    if node.tag in _CODE:
        return text_of(node) if "json" in (node.attrs.get("type") or "").lower() else None
    if node.css_first(",".join(_CODE)) is not None:
        node = node.clone()
        node.strip_tags(_CODE)
    return text_of(node)


def fold(text: str | None) -> str | None:
    return " ".join(text.split()) or None if text else None


def text_of(node: LexborNode) -> str | None:
    """The text with white space folded. Text on two lines stays two words, however tight the HTML."""
    # A parsed text holds no NUL, so this shows cheaply whether the text is in several pieces.
    text = node.text(separator="\0")
    if "\0" in text:
        breaks = [inner for inner in node.traverse() if inner.tag in BREAKS and inner.mem_id != node.mem_id]
        for element in breaks:
            element.insert_before(" ")
            element.insert_after(" ")
        text = node.text() if breaks else text.replace("\0", "")
    return " ".join(text.split()) or None
