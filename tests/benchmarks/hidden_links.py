"""Real sites with a random fifth of their authors' in-text links hidden, crawled and kept for the next run."""

import random
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

from tests.benchmarks import sites
from tests.benchmarks.zone_sites import BLOCKS, FOLDER, debian_folder, own_text
from tests.support.crawls import COMMAND, Result

HOME = "http://manual.example/"
KEPT = FOLDER.parent / "hidden-links"
_LETTERS_OF_PROSE = 35
_IN_CONTENT = "position = main and not sitewide select origin, target group by origin, target"


class Manual(NamedTuple):
    package: str
    path: str
    is_fitted_on: bool
    """The weights of `relevance` were fitted on this site. The others test them."""


MANUALS = {
    "postgresql": Manual("postgresql-doc-15", "postgresql-doc-15/html", True),
    "sqlite": Manual("sqlite3-doc", "sqlite3", True),
    "django": Manual("python-django-doc", "python-django-doc/html", True),
    "gimp": Manual("gimp-help-en", "../gimp/2.0/help/en", True),
    "gimp-japanese": Manual("gimp-help-ja", "../gimp/2.0/help/ja", True),
    "python": Manual("python3.11-doc", "python3.11/html", False),
    "apache": Manual("apache2-doc", "apache2-doc/manual/en", False),
    "apache-french": Manual("apache2-doc", "apache2-doc/manual/fr", False),
    "git": Manual("git-doc", "git-doc", False),
    "postfix": Manual("postfix-doc", "postfix/html", False),
    "sqlalchemy": Manual("python-sqlalchemy-doc", "python-sqlalchemy-doc/html", False),
}


def crawl_of(name, hiding):
    """`hiding` is "nothing", a fifth of the "links" or of their "sentences", or "all" of the links.

    This gives the crawl's folder, and the pairs of URLs that were hidden."""
    out = KEPT / f"{name}-{hiding}"
    if not (listed := out / "hidden.tsv").exists():
        shutil.rmtree(out, ignore_errors=True)
        with TemporaryDirectory() as folder:
            (work := Path(folder)).chmod(0o755)
            root = debian_folder(*MANUALS[name][:2], work)
            hidden = _hide(root, 1 if hiding == "all" else 0.2, hiding == "sentences") if hiding != "nothing" else []
            # A sitemap keeps the pages in the crawl whose only link was hidden.
            urls = (f"{HOME}{quote(page.relative_to(root).as_posix())}\n" for page in sorted(root.rglob("*.html")))
            (root / "sitemap.txt").write_text("".join(urls))
            with sites.served(root, work) as url:
                flags = ["--render", "never", "--rate", "0", "--connect-to", f"*={url.split('/')[2]}"]
                crawl = ["crawl", f"{HOME}index.html", "--out", out, "--sitemap", f"{HOME}sitemap.txt", *flags]
                subprocess.run([*COMMAND, *crawl], capture_output=True)
        result = Result(out)
        indexable = set(result.values("pages", "indexable select url"))
        # Where another link to the same page is left, the hidden one is no longer missing.
        linked = set(map(tuple, result.values("links", "select origin, target group by origin, target")))
        pairs = {pair for pair in hidden if indexable.issuperset(pair) and pair not in linked}
        if pairs:
            # A sentence in a footer is no author's text.
            pairs &= set(map(tuple, Result(crawl_of(name, "nothing")[0]).values("links", _IN_CONTENT)))
        listed.write_text("".join(f"{origin}\t{target}\n" for origin, target in sorted(pairs)))
    return out, {tuple(line.split("\t")) for line in listed.read_text().splitlines()}


def _hide(root, share, with_sentences):
    chance, hidden = random.Random(1), set()
    for page in sorted(root.rglob("*.html")):
        url, tree = HOME + quote(page.relative_to(root).as_posix()), LexborHTMLParser(page.read_bytes(), encoding=True)
        links = [(link, _target(root, url, link)) for link in tree.css("a[href]") if _is_in_prose(link)]
        targets = {
            target for target in sorted({target for _, target in links} - {None, url}) if chance.random() < share
        }
        for link, target in reversed(links):
            if target in targets:
                link.replace_with("\ue000" if with_sentences else link.text())
        if targets:
            html = _without_sentences(tree.html) if with_sentences else tree.html
            # The mark at the start outweighs whatever encoding the page names.
            page.write_text(html, "utf-8-sig")
        hidden |= {(url, target) for target in targets}
    return hidden


def _without_sentences(html):
    """Each sentence with a mark goes, but for its tags and the other links in it, so that no other link is lost."""
    edge = r"(</?(?:" + "|".join(BLOCKS) + r")\b[^>]*>|(?<=[.!?。])(?![^<]*>)(?:\s|(?<=。)))"
    only_markup = partial(re.findall, r"(?s)<a\b.*?</a>|<[^>]*>")
    return "".join("".join(only_markup(part)) if "\ue000" in part else part for part in re.split(edge, html))


def _target(root, url, link):
    target = urlsplit(urljoin(url, link.attributes["href"] or ""))
    is_page = target.netloc == urlsplit(HOME).netloc and target.path.endswith(".html")
    return HOME + target.path[1:] if is_page and (root / unquote(target.path[1:])).is_file() else None


def _is_in_prose(link):
    around = [link.parent]
    while around[-1].tag != "html":
        around.append(around[-1].parent)
    block = next(node for node in around if node.tag in BLOCKS)
    if any(node.tag in ("pre", "code", "tt") for node in around):
        return False
    is_prose = block.tag in ("p", "li", "dd", "td", "div", "blockquote", "body") and link.text().strip()
    # A character of Japanese says about as much as two letters.
    return (
        is_prose
        and sum(letter.isalpha() * (1 + (letter > "\u3000")) for letter in own_text(block)) >= _LETTERS_OF_PROSE
    )
