"""A limit on how deep elements nest, since an HTML parser's time grows with the square of that."""

import re
from collections import Counter

MAX_NESTING = 20_000
# Scripts write a closing tag as <\/div>.
_TAG = re.compile(r"<(\\?/)?([a-zA-Z][^\s/<>]*+)[^<>]*+")
# These have no content, or end when the next of their kind starts.
_FLAT = re.compile(
    "a|area|base|br|button|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|param|source|td|th|tr|track|wbr"
)


def cut_at_nesting_limit(html: str) -> str:
    """The HTML up to where it nests too deep. For any real page that is all of it."""
    # Closing tags and links add no level, so most long pages need no closer look.
    if (tags := html.count("<")) <= MAX_NESTING or tags - html.count("</") - html.count("<a ") <= MAX_NESTING:
        return html
    stack: list[str] = []
    open_tags: Counter[str] = Counter()
    for tag in _TAG.finditer(html):
        name = tag[2].lower()
        if tag[1]:
            while open_tags[name]:
                open_tags[closed := stack.pop()] -= 1
                if closed == name:
                    break
        elif not (_FLAT.fullmatch(name) or (tag[0].endswith("/") and open_tags["svg"])):
            stack.append(name)
            open_tags[name] += 1
            if len(stack) > MAX_NESTING:
                return html[: tag.start()]
    return html
