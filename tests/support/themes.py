"""A small shop with no zone tags, in several kinds of markup. Each link's `rel` says what it is."""

import hashlib
import random
import re

_SENTENCES = {
    "en": "The lamp gives a warm light in room {}, and its brass foot stands well on oak.",
    "ja": "このランプは部屋{}に暖かい光を与え、真鍮の台座は樫の机によく合います。",
    "ar": "يعطي هذا المصباح ضوءا دافئا في الغرفة {}، وتقف قاعدته النحاسية جيدا على الخشب.",
}
_UTILITIES = {
    "page": "min-h-screen flex flex-col", "header": "flex items-center px-4", "content": "flex-1 px-4",
    "layout": "flex gap-8 mx-auto", "sidebar": "w-64 shrink-0", "footer": "flex items-center px-4",
    "card": "rounded p-4", "grid": "grid grid-cols-3", "breadcrumb": "text-sm mb-2",
}  # fmt: skip
SECTIONS = ("lamps", "shades", "bulbs", "cables")
PRODUCTS = [f"/{section}/{number}" for section in SECTIONS for number in range(6)]


def _link(path, text, kind):
    return f'<a href="{path}" rel="{kind}">{text}</a>'


def _list(links, kind="template"):
    return "<ul>" + "".join(f"<li>{_link(path, text, kind)}</li>" for path, text in links) + "</ul>"


def _name(path):
    return " no. ".join(path.strip("/").split("/")).capitalize()


def _card(path):
    picture = _link(path, '<img src="/photo.png" alt="">', "listing")
    return f'<div class="card">{picture}<div>{_link(path, _name(path), "listing")} €20</div></div>'


def _page(title, content, section=None):
    """The sidebar lists the products of the page's own section, and so differs from page to page."""
    menu = _list([("/", "Home"), *((f"/{name}", name.capitalize()) for name in SECTIONS)])
    own = [(path, _name(path)) for path in PRODUCTS if path.startswith(f"/{section}/")]
    sidebar = f'<div class="sidebar"><h3>In this range</h3>{_list(own)}</div>' if own else ""
    help_pages = _list([("/soon", "Careers"), ("/about", "About"), ("/guide", "Guide")])
    terms = f"© Lamps Ltd. All prices include tax, and our {_link('/about', 'terms', 'template')} apply to every order."
    return f"""<!DOCTYPE html><title>{title} | Lamps</title><div class="page">
        <div class="header">{_link("/", '<img src="/logo.png" alt="Lamps">', "template")}{menu}</div>
        <div class="layout"><div class="content"><h1>{title}</h1>{content}</div>{sidebar}</div>
        <div class="footer">{help_pages}<p>{terms}</p></div></div>"""


def shop(markup="named", language="en"):
    """Routes for a test's server. `markup` is named, hashed, utility or bare."""
    chance = random.Random(1)

    def paragraph(target):
        sentences = [_SENTENCES[language].format(chance.randrange(1000)) for _ in range(3)]
        return f"<p>{sentences[0]} {_link(target, _name(target), 'text')} {sentences[1]} {sentences[2]}</p>"

    # Every product ends with the same sentence, which is running text all the same.
    returns = f"<p>Read about our {_link('/about', 'returns', 'text')} before you order.</p>"
    pages = {
        path: _page(_name(path), paragraph(chance.choice(PRODUCTS)) + paragraph("/guide") + returns, path.split("/")[1])
        for path in PRODUCTS
    }
    for section in SECTIONS:
        # The same products are listed in three orders.
        for order in ("", "?by=price", "?by=name"):
            products = [path for path in PRODUCTS if path.startswith(f"/{section}/")]
            orders = " ".join(_link(f"/{section}?by={key}", key, "other") for key in ("price", "name"))
            cards = "".join(map(_card, chance.sample(products, len(products))))
            content = f'<div class="orders">{orders}</div><div class="grid">{cards}</div>'
            pages[f"/{section}{order}"] = _page(section.capitalize(), content, section)
    pages["/"] = _page("Welcome", paragraph("/about") + f'<div class="grid">{"".join(map(_card, PRODUCTS[::6]))}</div>')
    pages["/guide"] = _page("Guide", _list(((path, _name(path)) for path in PRODUCTS), "listing"))
    pages["/about"] = _page("About", paragraph("/guide"))
    pages["/soon"] = _page("Careers", "<p>Soon.</p>")
    rename = {
        "named": lambda name: name,
        "hashed": lambda name: "css-1" + hashlib.sha256(name.encode()).hexdigest()[:6],
        "utility": lambda name: _UTILITIES.get(name, "mt-2"),
        "bare": lambda _: "",
    }[markup]
    return {
        path: re.sub(r'class="(\w+)"', lambda found: f'class="{rename(found[1])}"', html)
        for path, html in pages.items()
    }
