"""Decides whether a browser could make anything else of a page than our parser does."""

import re

from crawler.extract.document import SHADOW_ROOT
from crawler.extract.elements import Elements

# Frames can script their parent.
_ACTIVE = ("script", "iframe", "frame", "object", "embed")
# Every script type that runs says so in its name. Others are data, such as JSON-LD.
_RUNS = re.compile(r"^\s*$|script|module", re.IGNORECASE)
# No selector matches attributes by prefix. A false match in text only costs a render.
_EVENT_HANDLER = re.compile(r"""[\s"'/]on[a-z]{3,}\s*=""", re.IGNORECASE)
# Chromium stops nesting at 512 levels, which can take a link out of its zone.
_DEEP_LINK = "* > " * 500 + "a"
_ONLY_IN_A_BROWSER = f"{SHADOW_ROOT}, {_DEEP_LINK}"


def needs_browser(elements: Elements, html: str, content_type: str | None) -> bool:
    # A browser reads XHTML with its XML parser, by other rules.
    if "xhtml" in (content_type or "").lower():
        return True
    for node in elements.named(_ACTIVE):
        if node.tag != "script" or _RUNS.search(node.attrs.get("type") or ""):
            return True
    return _EVENT_HANDLER.search(html) is not None or elements.tree.css_first(_ONLY_IN_A_BROWSER) is not None
