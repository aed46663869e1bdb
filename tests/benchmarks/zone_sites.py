"""Whole sites with no header, footer, nav, aside or main tags, whose links are model-labelled by zone.

Some are manuals from Debian's packages. The others are real themes of site generators, filled with paragraphs of the
PostgreSQL manual. A model wrote the selectors from each site's markup, without seeing the detector that they test.

`python -m tests.benchmarks.zone_sites [NAME ...]` gets the sites and counts their pages and labels.
"""

import hashlib
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

FOLDER = (Path(__file__).parents[2] / ".peers" / "zone-sites").resolve()
_ZONE_TAG = re.compile(rb"(</?)(?:header|footer|nav|aside|main)(?=[\s/>])", re.IGNORECASE)
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = _HEADINGS | {
    *("address", "article", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt", "fieldset"),
    *("figcaption", "figure", "form", "li", "ol", "p", "pre", "section", "summary", "table", "td", "th", "ul"),
}
_WORDS_OF_PROSE = 8
_TOPICS = ["Queries", "Storage", "Replication", "Security", "Tuning", "Tools"]
_TAGS = ["backup", "cache", "index", "joins", "json", "locks", "logging", "planner", "roles", "types", "vacuum", "wal"]


@dataclass(frozen=True)
class LabelledSite:
    """A site and its selectors. A selector covers each link that is, or is inside, one of its matches."""

    # This is given an empty working folder, and returns the folder in which it left the site.
    make: Callable[[Path], Path]
    template: tuple[str, ...]
    content: tuple[str, ...]
    listing: tuple[str, ...] = ()
    # These links could fairly be called either template or content. They get no label, whatever else covers them.
    ambiguous: tuple[str, ...] = ()
    # These hold code or data, which is not running text however many words it has.
    not_prose: tuple[str, ...] = ()
    start: str = "index.html"
    # The theme uses header, footer, nav, aside or main tags, which become div when the folder is made.
    has_tags_replaced: bool = False


def _run(work, *command):
    # The benchmark's table goes to the standard output, so the tools' words do not.
    subprocess.run(command, cwd=work, stdout=2, check=True)


def debian_folder(package, path, work, without=()):
    """A folder of the package's current version, since Debian withdraws the versions that it has replaced."""
    _run(work, "apt-get", "download", package)
    _run(work, "dpkg", "-x", next(work.glob("*.deb")), "files")
    folder = work / "files/usr/share/doc" / path
    # Links to the files of other packages would lead nowhere.
    for link in [link for link in folder.rglob("*") if link.is_symlink() and not link.exists()]:
        link.unlink()
    return shutil.copytree(folder, work / "site", ignore=shutil.ignore_patterns(*without))


@dataclass(frozen=True)
class _Post:
    slug: str
    title: str
    day: date
    topic: str
    tags: list[str]
    text: str


def _posts(seed, link_to, count=60, fold=""):
    """Posts in Markdown, with links in their paragraphs. `link_to` writes a post's address as the generator wants it."""
    chance, sources = random.Random(seed), {}
    for page in sorted(folder_of("postgresql").glob("*.html")):
        tree = LexborHTMLParser(page.read_bytes())
        paragraphs = [re.findall(r"[A-Za-z][A-Za-z'-]*[,.]?", node.text()) for node in tree.css(".sect1 > p")]
        if len(paragraphs := [words for words in paragraphs if len(words) >= 25]) >= 3:
            title = " ".join(re.findall(r"[A-Za-z]{2,}", tree.css_first("title").text()))
            sources[re.sub(r"\W", "-", title.lower())] = title, paragraphs[:8]
    slugs = chance.sample(sorted(sources), count)
    topics = {slug: chance.choice(_TOPICS) for slug in slugs}

    def link(words, slug):
        return f"[{words}]({link_to(topics[slug], slug)})"

    for number, slug in enumerate(slugs):
        (title, paragraphs), parts = sources[slug], []
        others = [other for other in slugs if other != slug]
        for position, words in enumerate(paragraphs):
            for start in sorted(chance.sample(range(2, len(words) - 3, 5), chance.choice([0, 1, 1, 2])), reverse=True):
                end = start + chance.randint(1, 3)
                # A few posts get most of the links, as on a real site.
                [target] = chance.choices(others, [1 / rank for rank in range(1, count)])
                words[start:end] = [link(" ".join(words[start:end]), target)]
            if position % 2:
                parts.append("## " + " ".join(re.findall(r"[A-Za-z]+", words[0] + " " + words[1])) + " in detail")
            parts.append(" ".join(words))
        if chance.random() < 0.4:
            related = chance.sample(others, chance.randint(2, 5))
            parts += ["## Further reading", "\n".join(f"- {link(sources[other][0], other)}" for other in related)]
        text = "\n\n".join(filter(None, [parts[0], fold, *parts[1:]]))
        day = date(2023, 1, 5) + timedelta(days=9 * number)
        yield _Post(slug, title, day, topics[slug], chance.sample(_TAGS, chance.randint(1, 3)), text)


def _write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def _pip(work, *requirements):
    _run(work, sys.executable, "-m", "venv", "tools")
    _run(work, work / "tools/bin/pip", "install", "--quiet", "--no-compile", "Markdown==3.11.5", *requirements)
    return work / "tools/bin"


def _pelican(work):
    for post in _posts("pelican", lambda _, slug: f"{{filename}}/{slug}.md"):
        head = [f"Title: {post.title}", f"Slug: {post.slug}", f"Date: {post.day}", f"Category: {post.topic}"]
        _write(work / f"content/{post.slug}.md", *head, f"Tags: {', '.join(post.tags)}", "", post.text)
    _write(work / "content/pages/about.md", "Title: About", "", "These are notes on databases.")
    settings = {
        "SITENAME": "Database notes",
        "AUTHOR": "Ada",
        "TIMEZONE": "UTC",
        "THEME": "notmyidea",
        "DEFAULT_PAGINATION": 6,
        "MENUITEMS": [("Archives", "/archives.html"), ("Tags", "/tags.html")],
        "LINKS": [(name.title(), f"https://{name}.example/") for name in ("planet", "wiki", "weekly")],
        "SOCIAL": [("Chat", "https://chat.example/ada")],
    }
    _write(work / "pelicanconf.py", *(f"{name} = {value!r}" for name, value in settings.items()))
    _run(work, _pip(work, "pelican==4.12.0") / "pelican", "content", "--settings", "pelicanconf.py")
    return work / "output"


def _mkdocs(work):
    posts = list(_posts("mkdocs", lambda topic, slug: f"../{topic.lower()}/{slug}.md"))
    for post in posts:
        _write(work / f"docs/{post.topic.lower()}/{post.slug}.md", f"# {post.title}", "", post.text)
    firsts = [f"- [{post.title}]({post.topic.lower()}/{post.slug}.md)" for post in posts[:5]]
    _write(work / "docs/index.md", "# Database guide", "", "Start with one of these pages.", "", *firsts)
    _write(work / "mkdocs.yml", "site_name: Database guide", "theme: readthedocs")
    _run(work, _pip(work, "mkdocs==1.6.1") / "mkdocs", "build", "--quiet")
    return work / "site"


def _nikola(work):
    for post in _posts("nikola", lambda _, slug: f"/posts/{slug}/", fold="<!-- TEASER_END -->"):
        head = {"title": post.title, "slug": post.slug, "date": post.day, "category": post.topic}
        lines = [f".. {name}: {value}" for name, value in (head | {"tags": ", ".join(post.tags)}).items()]
        _write(work / f"posts/{post.slug}.md", "<!--", *lines, "-->", "", post.text)
    settings = {
        "BLOG_TITLE": "Database diary",
        "BLOG_AUTHOR": "Ada",
        "BLOG_DESCRIPTION": "Notes on databases",
        "SITE_URL": "https://diary.example/",
        "THEME": "bootblog4",
        "POSTS": [("posts/*.md", "posts", "post.tmpl")],
        "PAGES": [],
        "COMPILERS": {"markdown": [".md"]},
        "COMMENT_SYSTEM": "",
        "INDEX_TEASERS": True,
        "INDEX_DISPLAY_POST_COUNT": 6,
        "NAVIGATION_LINKS": {"en": (("/archive.html", "Archive"), ("/categories/", "Tags"), ("/rss.xml", "RSS feed"))},
        "CONTENT_FOOTER": 'Contents &copy; <a href="mailto:ada@diary.example">Ada</a> - <a href="/archive.html">Archive</a>',
    }
    _write(work / "conf.py", *(f"{name} = {value!r}" for name, value in settings.items()))
    _run(work, _pip(work, "Nikola==8.3.3", "Jinja2==3.1.6") / "nikola", "build", "--quiet")
    return work / "output"


def _hexo(theme, version, work, packages=(), theme_settings=None, pages=(), without=()):
    for post in _posts(theme, lambda _, slug: f"/posts/{slug}/", fold="<!-- more -->"):
        head = {"title": post.title, "date": f"{post.day} 12:00:00", "categories": [post.topic], "tags": post.tags}
        lines = [f"{name}: {json.dumps(value)}" for name, value in head.items()]
        _write(work / f"source/_posts/{post.slug}.md", "---", *lines, "---", post.text)
    for page in pages:
        _write(work / f"source/{page}/index.md", "---", f"title: {page}", f"template: {page}", "---")
    settings = {
        "title": "Database log",
        "author": "Ada",
        "url": "https://log.example",
        "permalink": "posts/:title/",
        "updated_option": "date",
        "theme": theme,
    }
    # JSON is also YAML.
    _write(work / "_config.yml", json.dumps(settings))
    if theme_settings:
        _write(work / f"_config.{theme}.yml", json.dumps(theme_settings))
    _write(work / "package.json", json.dumps({"hexo": {"version": "7.3.0"}}))
    plugins = ["generator-archive@2.0.0", "generator-category@2.0.0", "generator-index@4.0.0", "generator-tag@2.0.0"]
    plugins += ["renderer-marked@7.0.1", "renderer-stylus@3.0.1", f"theme-{theme}@{version}"]
    wanted = ["hexo@7.3.0", *(f"hexo-{plugin}" for plugin in plugins), *packages]
    _run(work, "npm", "install", "--no-audit", "--no-fund", "--loglevel=error", *wanted)
    for path in without:
        (work / f"node_modules/hexo-theme-{theme}" / path).unlink()
    _run(work, work / "node_modules/.bin/hexo", "generate", "--bail", "--silent")
    return work / "public"


def folder_of(name: str) -> Path:
    """The static files to serve at "/". They are made once and kept, so delete the folder to make them again."""
    site, folder = SITES[name], FOLDER / name
    if folder.exists():
        return folder
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".making-", dir=FOLDER) as work:
        made = site.make(Path(work))
        if site.has_tags_replaced:
            for page in made.rglob("*.html"):
                page.write_bytes(_ZONE_TAG.sub(rb"\1div", page.read_bytes()))
        made.rename(folder)
    return folder


def _links(tree):
    return [link for link in tree.css("a[href]") if link.attributes["href"]]


def _covered(tree, selectors):
    matches = [node for selector in selectors for node in tree.css(selector)]
    return {link.mem_id for node in matches for link in (node, *node.css("a"))}


def own_text(node):
    """The text of an element, without that of its links or of the blocks inside it."""
    parts = []
    for child in node.iter(include_text=True):
        if child.tag == "-text":
            parts.append(child.text())
        elif child.tag in BLOCKS or child.tag in ("script", "style") or "href" in child.attributes:
            parts.append(" ")
        else:
            parts.append(own_text(child))
    return "".join(parts)


def _is_in_prose(link):
    block = link.parent
    while block.tag not in BLOCKS:
        block = block.parent
    if block.tag == "pre" or block.tag in _HEADINGS:
        return False
    return sum(any(map(str.isalpha, word)) for word in own_text(block).split()) >= _WORDS_OF_PROSE


def labels_of(site: LabelledSite, html: bytes) -> list[str | None]:
    """A label for each `<a>` with a non-empty href, in document order. The page must not be a disguised one."""
    tree = LexborHTMLParser(html)
    ambiguous, template, listing, content, not_prose = (
        _covered(tree, selectors)
        for selectors in (site.ambiguous, site.template, site.listing, site.content, site.not_prose)
    )

    def label(link):
        if link.mem_id in ambiguous:
            return None
        if link.mem_id in template:
            return "template"
        if link.mem_id in listing:
            return "listing"
        if link.mem_id in content:
            return "running_text" if link.mem_id not in not_prose and _is_in_prose(link) else "content"
        return None

    return [label(link) for link in _links(tree)]


def _hashed(token):
    digest = hashlib.sha256(token.encode()).hexdigest()
    return f"x{int(digest[:2], 16) % 100:02}{digest[2:10]}"


def disguised(html: bytes) -> bytes:
    """The page with hashes for its ids and classes, and with no role or ARIA attributes. Its links keep their order."""
    tree = LexborHTMLParser(html)
    for node in tree.css("*"):
        for name, value in node.attributes.items():
            if name == "role" or name.startswith("aria-"):
                del node.attrs[name]
            elif not value:
                continue
            elif name == "class":
                node.attrs[name] = " ".join(map(_hashed, value.split()))
            # A fragment can also point to an anchor's name, and a label points to an id.
            elif name == "id" or (node.tag, name) in (("a", "name"), ("label", "for")):
                node.attrs[name] = _hashed(value)
            elif name == "href":
                address, _, fragment = value.partition("#")
                if fragment:
                    node.attrs[name] = f"{address}#{_hashed(unquote(fragment))}"
    return tree.html.encode()


def pages_of(name: str) -> list[Path]:
    """The pages that links lead to from the start page, nearest first."""
    folder = folder_of(name)
    paths = ["/" + SITES[name].start]
    seen = set(paths)
    for path in paths:
        for link in _links(LexborHTMLParser((folder / path[1:]).read_bytes())):
            url = urlsplit(urljoin(path, link.attributes["href"]))
            if url.scheme or url.netloc:
                continue
            target = "/" + unquote(url.path).lstrip("/")
            if target not in seen and (folder / target[1:]).is_dir():
                target = target.rstrip("/") + "/index.html"
            if target not in seen and target.endswith(".html") and (folder / target[1:]).is_file():
                seen.add(target)
                paths.append(target)
    return [folder / path[1:] for path in paths]


SITES: dict[str, LabelledSite] = {
    "postgresql": LabelledSite(
        make=partial(debian_folder, "postgresql-doc-15", "postgresql-doc-15/html"),
        template=(".navheader", ".navfooter"),
        content=("body > div",),
        # A section's table of contents only points within its page, so it is not a listing.
        listing=("body > div:not(.sect1) > .toc", ".partintro > .toc", "body > .index"),
    ),
    "sqlite": LabelledSite(
        make=partial(debian_folder, "sqlite3-doc", "sqlite3"),
        template=("body > .nosearch > .menu", "body > .nosearch > a:has(img.logo)"),
        content=("body",),
        listing=(".columns", "ul.showhide", "ul.lessindent", "#chrontab"),
        # These are boxes that one page has to itself, and lines that a script put at the top or the end of a page.
        ambiguous=(
            ".rightsidebar",
            "body > .nosearch > a:has(h2)",
            "p[align=center] > small",
            'p:has(> a[href="objlist.html"] ~ a[href="funclist.html"])',
        ),
    ),
    "werkzeug": LabelledSite(
        make=partial(debian_folder, "python-werkzeug-doc", "python-werkzeug-doc/html"),
        template=("body > .related", ".sphinxsidebar", "body > .footer"),
        content=(".body",),
        listing=(".toctree-wrapper", ".indextable"),
        not_prose=("dt.sig",),
    ),
    "libgcrypt": LabelledSite(
        make=partial(debian_folder, "libgcrypt20-doc", "libgcrypt20-doc/html"),
        template=("div.header",),
        content=("body",),
        listing=(".contents", ".shortcontents", ".section-toc", ".index-cp", ".index-fn", ".listoffloats"),
        not_prose=("dt",),
    ),
    # Doxygen draws its menu with a script, so the breadcrumbs are all of the template that the HTML has.
    "flac": LabelledSite(
        make=partial(debian_folder, "libflac-doc", "libflac-doc/api"),
        template=("#top",),
        content=(".contents",),
        listing=("table.directory",),
        ambiguous=("body > .header",),
        not_prose=(".fragment", ".memproto", ".memItemLeft", ".memItemRight"),
    ),
    "pelican": LabelledSite(
        make=_pelican,
        template=("#banner", "#extras", "#contentinfo", "#content > div:has(> ul)"),
        content=("#content", "#featured"),
        # The first article of a listing is shown whole. Links in its text, or in a summary's, count as they do in a post.
        listing=(
            "#featured .entry-title",
            "#featured .post-info",
            ".hfeed h1",
            ".hfeed .post-info",
            ".readmore",
            "#content > dl",
            "#content > ul",
        ),
        # A post's author, category and tags are its own, but the theme places them.
        ambiguous=("#content > article .post-info",),
        has_tags_replaced=True,
    ),
    "mkdocs": LabelledSite(
        make=_mkdocs,
        template=(".wy-nav-side", ".wy-nav-top", ".rst-content > div:not(.document)", ".rst-versions"),
        content=(".document",),
        has_tags_replaced=True,
    ),
    # This theme is styled with Tailwind.
    "hexo-redefine": LabelledSite(
        make=partial(
            _hexo,
            "redefine",
            "2.9.0",
            packages=["hexo-renderer-ejs@2.0.0"],
            theme_settings={
                "navbar": {
                    "links": {name: {"path": f"/{name.lower()}/"} for name in ("Archives", "Tags", "Categories")}
                }
            },
            pages=["tags", "categories"],
            # This script asks its author's server for the newest version.
            without=["scripts/events/welcome.js"],
        ),
        template=(
            ".main-content-header",
            ".main-content-footer",
            ".home-sidebar-container",
            ".toc-content-container",
            ".paginator",
            ".article-nav",
            ".post-copyright-info",
        ),
        content=(".main-content",),
        listing=(
            ".home-article-title",
            ".home-article-meta-info-container",
            ".article-list",
            ".all-category-list",
            ".tag-list",
        ),
        # A post's category and tags are its own, but the theme places them.
        ambiguous=(".article-meta-info", ".post-tags-box"),
        has_tags_replaced=True,
    ),
    "apache": LabelledSite(
        make=partial(
            debian_folder,
            "apache2-doc",
            "apache2-doc/manual",
            without=("da", "de", "es", "fr", "ja", "ko", "pt-br", "ru", "tr", "zh-cn"),
        ),
        start="en/index.html",
        template=("#page-header", "body > .up", "#path", ".toplang", ".bottomlang", "#quickview", "#footer"),
        content=("body",),
        listing=(
            "#directive-list",
            "table.qref",
            "#override-list table",
            "#module-index .section dt",
            "#index-page .category",
        ),
        # An author chose the sidebar's related pages, and the arrows to the top stand between the page's sections.
        ambiguous=("#quickview .seealso", "div.top"),
    ),
    "handbook-arabic": LabelledSite(
        make=partial(debian_folder, "debian-handbook", "debian-handbook/html/ar-MA"),
        template=("#banner", "#title", ".docnav"),
        content=("body > div",),
        listing=(".toc",),
    ),
    "nikola": LabelledSite(
        make=_nikola,
        template=("body > a", ".blog-header", ".navbar", ".pager", "#footer"),
        content=("#content",),
        listing=(".postindex .entry-title", ".postindex .metadata", ".postindex .more", ".postlist", "ul.list-inline"),
        ambiguous=(".body-content > article .metadata", "ul.tags"),
        has_tags_replaced=True,
    ),
    "hexo-icarus": LabelledSite(
        make=partial(
            _hexo,
            "icarus",
            "6.1.1",
            packages=["hexo-renderer-inferno@1.0.2"],
            theme_settings={
                "version": "5.1.0",
                "navbar": {
                    "menu": {"Home": "/", "Archives": "/archives/", "Categories": "/categories/", "Tags": "/tags/"}
                },
                "widgets": [
                    {"position": side, "type": kind}
                    for side, kinds in (("left", ("categories", "tags")), ("right", ("recent_posts", "archives")))
                    for kind in kinds
                ],
            },
        ),
        template=(
            ".navbar-main",
            ".column-left",
            ".column-right",
            ".breadcrumb",
            ".pagination",
            ".post-navigation",
            "body > .footer",
        ),
        content=(".column-main",),
        listing=(
            ".timeline",
            ".column-main .widget",
            ".article > p.title",
            ".article:has(> .article-more) .article-meta",
            ".article-more",
        ),
        ambiguous=(".article:has(> h1) .article-meta", ".article-tags"),
        has_tags_replaced=True,
    ),
}


if __name__ == "__main__":
    for name in sys.argv[1:] or SITES:
        pages = pages_of(name)
        counts = Counter(label for page in pages for label in labels_of(SITES[name], page.read_bytes()))
        print(name, len(pages), "pages", dict(counts.most_common()), flush=True)
