"""Generated sites, written to disk and served by nginx on loopback."""

import json
import random
from contextlib import contextmanager

from tests.support.processes import free_port, serving

_NGINX = """daemon off; pid {folder}/nginx.pid; error_log stderr; events {{}}
http {{ access_log off; log_not_found off; keepalive_requests 1000000; default_type text/html;
  types {{ text/html html; text/css css; text/javascript js; application/json json; image/png png; image/svg+xml svg; }}
  server {{ listen 127.0.0.1:{port}; root {root}; {rules} }} }}"""
_WORDS = ["lamp", "brass", "shade", "warm", "light", "room", "oak", "glass", "floor", "desk", "soft", "bright"]


@contextmanager
def served(root, scratch, rules="", port=None):
    port = port or free_port()
    (scratch / "nginx.conf").write_text(_NGINX.format(folder=scratch, port=port, root=root, rules=rules))
    with serving(["nginx", "-c", scratch / "nginx.conf"], port):
        yield f"http://127.0.0.1:{port}/"


def _links(numbers):
    return "".join(f'<li class="item"><a href="/p{number}.html">Product number {number}</a></li>' for number in numbers)


def write_shop(root, pages):
    """150 links a page: 60 in the header, 30 in the footer, 10 aside and 50 in the content."""
    chance = random.Random(1)
    root.mkdir()
    header = f'<header><nav class="menu"><ul>{_links(range(60))}</ul></nav></header>'
    footer = f"<footer><ul>{_links(range(60, 90))}</ul></footer>"
    for number in range(pages):
        main = _links([(number + 1) % pages, *chance.sample(range(pages), 49)])
        html = f"""<!DOCTYPE html><title>Product {number}</title>{header}<main><h1>Product {number}</h1>
            <p>{" ".join(chance.choices(_WORDS, k=400))}</p><ul>{main}</ul></main>
            <aside><ul>{_links(chance.sample(range(pages), 10))}</ul></aside>{footer}"""
        (root / f"p{number}.html").write_text(html)
    (root / "index.html").write_text('<a href="/p0.html">Shop</a>')
    return pages * 150 + 1


def blog_rules(digits, last_footer_link=19):
    """nginx's rules for a site of 10 ** digits posts, with no file behind them.

    Unlike the shop it has no directories, its menu varies by section, and it has redirects, errors and external links.
    """
    chance, own = random.Random(1), [f"${{d{place}}}" for place in range(digits)]
    related = [[*own[1:], str(last)] for last in range(10)]
    related += [chance.sample([*own[: digits - 1], str(chance.randrange(10))], digits) for _ in range(32)]

    def links(posts):
        return "".join(f"<p><a href=/post-{post}>Post {post}</a>" for post in map("".join, posts))

    menu = links(f"{own[0]}{number:0{digits - 1}}" for number in range(40))
    footer = links(f"{number:0{digits}}" for number in (*range(19), last_footer_link))
    source = f"<a href=http://site{own[0]}.example/{''.join(own[1:-2])} rel=nofollow>Source</a>"
    parts = [f"<title>Post {''.join(own)}</title><nav>{menu}</nav>", links(related[:21]), links(related[21:]) + source]
    parts.append(f"<footer>{footer}</footer>")
    pattern = "".join(f"(?<d{place}>[0-9])" for place in range(digits))
    # nginx takes at most 4 KB in one string.
    pieces = "".join(f'set $part{number} "{part}"; ' for number, part in enumerate(parts))
    return f"""absolute_redirect off; location = / {{ return 301 /post-{"0" * digits}; }}
        location ~ "^/post-[0-9]*98$" {{ return 404; }} location ~ "^/post-(?<first>[0-9]*)99$" {{ return 301 /post-${{first}}97; }}
        location ~ "^/post-{pattern}$" {{ {pieces} return 200 "$part0$part1$part2$part3"; }}"""


def write_scripted(root, pages):
    """Each page gets 10 links from a script, 10 from a fetch, and 10 from a timer of 1.5 s."""
    chance = random.Random(1)
    root.mkdir()
    (root / "app.js").write_text("""
        const add = (numbers) =>
            numbers.forEach((n) => document.body.insertAdjacentHTML("beforeend", `<a href="/p${n}.html">${n}</a>`));
        add(first);
        fetch(`/d${page}.json`).then((answer) => answer.json())
            .then(({ now, later }) => { add(now); setTimeout(add, 1500, later) });""")
    for number in range(pages):
        first = [(number + 1) % pages, *chance.sample(range(pages), 9)]
        (root / f"p{number}.html").write_text(
            f'<body><script>page = {number}; first = {first}</script><script src="/app.js"></script>'
        )
        (root / f"d{number}.json").write_text(
            json.dumps({name: chance.sample(range(pages), 10) for name in ("now", "later")})
        )
    (root / "index.html").write_text('<a href="/p0.html">Shop</a>')
    return pages * 30 + 1
