"""The template that every page shares, and the shop's script."""

from html import escape

from sample_crawls.shop_site.stock import CATEGORIES

HOST = "www.lampwright.example"

# Product pages get their related products from an API, and an offer after a delay.
SCRIPT = """
const link = (href, text) => Object.assign(document.createElement("a"), { href, textContent: text });
const box = document.querySelector("[data-related]");
fetch(box.dataset.related).then((answer) => answer.json()).then((products) => {
  for (const product of products) box.append(link(product.path, product.name));
});
setTimeout(() => document.querySelector(".offers").append(link("/offers/winter", "Winter offers")), 1500);
"""


def link(href: str, text: str, rel: str = "") -> str:
    return f'<a href="{escape(href)}"{f" rel={rel!r}" if rel else ""}>{escape(text)}</a>'


def items(links: list[str], name: str = "") -> str:
    return f"<ul{f' class={name!r}' if name else ''}>{''.join(f'<li>{item}</li>' for item in links)}</ul>"


_HEADER = f"""<header class="masthead">
<a href="#content">Skip to content</a>
<a href="/"><img src="/static/logo.svg" alt="Lampwright"></a>
<nav class="menu">{items([*(link(c.path, c.name) for c in CATEGORIES), link("/sale", "Sale"), link("/blog/", "Journal")])}</nav>
<div class="tools">{link("/account/", "Sign in", "nofollow")} {link("/basket", "Basket", "nofollow")}</div>
</header>"""

_FOOTER_HELP = [
    link("/help/delivery", "Delivery"),
    link("/help/returns/", "Returns"),
    link("/help/guarantee", "Guarantee"),
    link("/help/contact-us", "Contact us"),
]
_FOOTER_COMPANY = [
    link("/about", "Our story"),
    link("/careers", "Careers"),
    link("/help/privacy", "Privacy"),
    link("/help/terms", "Terms"),
]
_FOOTER_SOCIAL = [
    link("https://photos.example/lampwright", "Our photos", "nofollow noopener"),
    link("https://reviews.example/shops/lampwright?utm_source=footer", "Read our reviews", "noopener"),
    link("mailto:hello@lampwright.example", "Write to us"),
]
_FOOTER = f"""<footer class="site-footer">
<h2>Help</h2>{items(_FOOTER_HELP, "help")}
<h2>Lampwright</h2>{items(_FOOTER_COMPANY, "company")}
<h2>Elsewhere</h2>{items(_FOOTER_SOCIAL, "social")}
</footer>"""


def page(title: str, main: str, trail: list[str] | None = None, aside: str = "", head: str = "") -> str:
    crumbs = f'<nav class="breadcrumb">{items([link("/", "Home"), *trail])}</nav>' if trail is not None else ""
    return f"""<!DOCTYPE html>
<html lang="en-GB"><head><meta charset="utf-8"><title>{escape(title)} | Lampwright</title>
<link rel="stylesheet" href="/static/shop.css"><link rel="icon" href="/static/logo.svg">{head}</head>
<body>{_HEADER}{crumbs}<main id="content"><h1>{escape(title)}</h1>{main}</main>{aside}{_FOOTER}</body></html>"""


def description(text: str) -> str:
    return f'<meta name="description" content="{escape(text)}">'


def canonical(path: str) -> str:
    return f'<link rel="canonical" href="https://{HOST}{path}">'
