"""A page's main text with a line for each block, and with marks around its links, headings and code."""

import re
import unicodedata

from selectolax.lexbor import LexborNode

from crawler.extract.document import Document, drop_code, parse, parse_dom
from crawler.extract.elements import Elements

LINK, HEADING, NO_PROSE, END = "\1", "\2", "\3", "\4"
"""Each of the first three starts text in which no link can be put. It runs to `END`, or to the end of its line."""
_BREAK = "\5"
_MARKS = re.compile("[\1-\5]")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NO_PROSE = (
    "code", "pre", "kbd", "samp", "tt", "var", "svg", "math", "button", "label", "select", "textarea", "summary", "dt", "th", "caption",
)  # fmt: skip
"""These are code, controls, and the headings of a definition or a table."""
_MARK_OF = {"a": LINK} | dict.fromkeys(_HEADINGS, HEADING) | dict.fromkeys(_NO_PROSE, NO_PROSE)
_BLOCKS = frozenset((
    *_HEADINGS, "address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div", "dl", "dt",
    "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "nav", "ol", "p", "pre", "section",
    "summary", "table", "td", "th", "tr", "ul",
))  # fmt: skip
_TELLING_CHARACTERS = 25
"""A line of this length is in the main text by no accident."""


def marked_text(document: Document, main_text: str, scripting: bool) -> str:
    """`main_text` is what the crawl kept of the page's zone `main`, and so says which of its lines count."""
    tree = (parse_dom(document.dom) if document.dom else parse(document.decode()[1], scripting)).tree
    elements = drop_code(Elements(tree), scripting)
    # Inner elements go first, so that each is still in the tree when its turn comes.
    for node in reversed(elements.named(_BLOCKS.union(_MARK_OF))):
        tag = node.tag or ""
        if tag not in _MARK_OF:
            node.insert_before(_BREAK)
            node.insert_after(_BREAK)
        elif tag != "a" or "href" in node.attrs:
            text, edge = node.text().replace(_BREAK, " "), _BREAK if tag in _BLOCKS else ""
            node.replace_with(f"{edge}{_mark(node, text)}{unmarked(text)}{END}{edge}")
    lines = " ".join(tree.body.text().split()).split(_BREAK) if tree.body else []
    return unicodedata.normalize("NFC", "\n".join(_in_main(lines, "".join(unmarked(main_text).split()))))


def without_html(main_text: str) -> str:
    """With no HTML, any word may be in a link already."""
    return NO_PROSE + unicodedata.normalize("NFC", " ".join(unmarked(main_text).split()))


def unmarked(text: str) -> str:
    return _MARKS.sub("", text)


def _mark(node: LexborNode, text: str) -> str:
    """A jump within the page is not counted among the links. A heading that is a link, as in a listing, names another page."""
    if node.tag == "a":
        return NO_PROSE if (node.attrs["href"] or "").startswith("#") else LINK
    return LINK if node.tag in _HEADINGS and text.lstrip().startswith(LINK) else _MARK_OF[node.tag or ""]


def _in_main(lines: list[str], main: str) -> list[str]:
    """`main` has no white space, since the two texts differ in where they have it."""
    kept, place, follows_main = [], 0, False
    for line in filter(None, map(str.strip, lines)):
        # A link in a menu often has the very words with which the main text goes on.
        if line[0] != HEADING and not follows_main and line.find(END) == len(line) - 1:
            continue
        if not (letters := unmarked(line).replace(" ", "")):
            continue
        found = place if main.startswith(letters, place) else -1
        if found < 0 and len(letters) >= _TELLING_CHARACTERS:
            found = main.find(letters, place)
            found = found if found >= 0 else main.find(letters)
        if follows_main := found >= 0:
            kept.append(line)
            place = found + len(letters)
    return kept
