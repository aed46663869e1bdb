"""Generated sites, written to disk and served by nginx on loopback."""

import json
import random
from contextlib import contextmanager

from tests.support.processes import free_port, serving

_NGINX = """daemon off; pid {folder}/nginx.pid; error_log stderr; events {{}}
http {{ access_log off; log_not_found off; keepalive_requests 1000000; default_type text/html;
  types {{ text/html html; text/css css; text/javascript js; application/json json; image/png png; image/svg+xml svg; }}
  server {{ listen 127.0.0.1:{port}; root {root}; }} }}"""
_WORDS = ["lamp", "brass", "shade", "warm", "light", "room", "oak", "glass", "floor", "desk", "soft", "bright"]


@contextmanager
def served(root, scratch):
    port = free_port()
    (scratch / "nginx.conf").write_text(_NGINX.format(folder=scratch, port=port, root=root))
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
