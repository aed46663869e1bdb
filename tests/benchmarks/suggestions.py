"""How many hidden links the suggestions find again, beside TF-IDF. Also how right their gains are, and what they cost."""

import random
import re
import shutil
import statistics
from collections import Counter, defaultdict
from itertools import accumulate

import numpy as np
from scipy.sparse import csr_array

from crawler.analyse.main_text import main_texts
from tests.benchmarks import sites
from tests.benchmarks.crawling import loopback_flags
from tests.benchmarks.hidden_links import MANUALS, crawl_of
from tests.benchmarks.measuring import ours
from tests.support.crawls import Result

_WORD = re.compile(r"(?=([\u3040-\u9fff]{2}))|([^\W\u3040-\u9fff]+)")
_GAINS_TRIED = 40


def suggestions(scratch):
    """Each pair of figures is ours, then TF-IDF's."""
    print("| Site | Hidden | First five | Site's first N | Unmentioned | Found among the related | Gains within 10% |")
    shares, counts = [], []
    for name, manual in MANUALS.items():
        with_words, without_words = (_copy(name, hiding, scratch) for hiding in ("links", "sentences"))
        shares.append([*_found_again(*with_words), _right_gains(with_words[0])])
        counts.append([len(with_words[1]), *_related(*without_words)])
        _print_row(name + " (fitted on)" * manual.is_fitted_on, shares[-1:], counts[-1:])
    _print_row("All", shares, counts)
    unseen = [not manual.is_fitted_on for manual in MANUALS.values()]
    _print_row("Those not fitted on", np.array(shares)[unseen], np.array(counts)[unseen])


def _print_row(name, shares, counts):
    """Shares are means over the sites, and counts are sums."""
    *found, gains = np.mean(shares, axis=0)
    hidden, *related = np.sum(counts, axis=0)
    cells = ("{:.0%} / {:.0%} | {:.0%} / {:.0%}".format(*found), "{} | {} / {}".format(*related))
    print(f"| {name} | {hidden:,} | {' | '.join(cells)} | {gains:.0%} |", flush=True)


def _copy(name, hiding, scratch):
    """A copy has no suggestions that an earlier run kept."""
    path, hidden = crawl_of(name, hiding)
    return Result(shutil.copytree(path, scratch / path.name)), hidden


def _found_again(crawl, hidden):
    own, theirs = crawl.values("suggestions", "select origin, target, relevance"), _by_tf_idf(crawl, len(hidden))
    first_five = (len(hidden & _first(rows, 0, 5)) / len(hidden) for rows in (own, theirs))
    first_n = (len(hidden & _first(rows, None, len(hidden))) / len(hidden) for rows in (own, theirs))
    return *first_five, *first_n


def _related(crawl, hidden):
    """Count the hidden links to pages that no text mentions, and those whose origin is among the target's first five."""
    own = crawl.values("suggestions", "anchor is missing select origin, target, relevance")
    mentioned = set(crawl.values("suggestions", "anchor is present select target"))
    hidden = {pair for pair in hidden if pair[1] not in mentioned}
    return len(hidden), *(len(hidden & _first(rows, 1, 5)) for rows in (own, _by_tf_idf(crawl, 0)))


def _first(rows, end, count):
    """Give the best pairs of each origin (0), of each target (1) or of the site (None)."""
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: -row[2]):
        groups[None if end is None else row[end]].append(tuple(row[:2]))
    return {pair for pairs in groups.values() for pair in pairs[:count]}


def _by_tf_idf(crawl, count):
    """Give the pairs of indexable pages with no link yet that are among the most similar, of a page or of the site."""
    indexable = set(crawl.values("pages", "indexable select url"))
    counts = {
        url: Counter(map("".join, _WORD.findall(text.lower())))
        for url, text in main_texts(crawl.path)
        if url in indexable
    }
    urls, terms = {url: number for number, url in enumerate(counts)}, defaultdict(lambda: len(terms))
    cells = [(urls[url], terms[term], 1 + np.log(times)) for url, own in counts.items() for term, times in own.items()]
    rows, columns, weights = map(np.array, zip(*cells, strict=True))
    weights *= np.log(len(urls) / np.bincount(columns))[columns]
    vectors = csr_array((weights / np.sqrt(np.bincount(rows, weights**2) + 1e-12)[rows], (rows, columns)))
    similar = (vectors @ vectors.T).toarray()
    np.fill_diagonal(similar, -1)
    for origin, target in crawl.values("links", "select origin, target group by origin, target"):
        if origin in urls and target in urls:
            similar[urls[origin], urls[target]] = -1
    is_best = (similar >= np.sort(similar, 1)[:, -5:-4]) | (similar >= np.sort(similar, 0)[-5:-4])
    is_best |= similar >= np.sort(similar, None)[-count - 1]
    names = list(urls)
    return [(names[row], names[column], similar[row, column]) for row, column in np.argwhere(is_best & (similar >= 0))]


def _right_gains(crawl, count=_GAINS_TRIED):
    rows = random.Random(1).sample(crawl.values("suggestions", "select origin, target, gain"), count)

    def is_right(origin, target, gain):
        [real] = crawl.through(add=f"{origin}\t{target}").values("what_if", f'url = "{target}" select pagerank_change')
        return abs(gain - real) <= 0.1 * abs(real)

    return statistics.mean(is_right(*row) for row in rows)


def suggesting(scratch, sizes=(10_000, 100_000)):
    for pages in sizes:
        _write_articles(root := scratch / f"articles-{pages}", pages)
        with sites.served(root, scratch) as url:
            ours("crawl", url, "--out", scratch / f"crawl-{pages}", "--render", "never", *loopback_flags(url), runs=1)
        shutil.rmtree(root)
        figure = ours("suggest", scratch / f"crawl-{pages}", runs=1)
        again = ours("suggest", scratch / f"crawl-{pages}", runs=1)
        right = _right_gains(Result(scratch / f"crawl-{pages}"), 20)
        print(f"| A plan for {pages:,} pages | {figure} | again: {again} | gains within 10%: {right:.0%} |", flush=True)


def _write_articles(root, pages):
    """Each has 1,000 words of real manuals in ten paragraphs, ten titles of other articles of which five are links, and a menu."""
    chance = random.Random(1)
    words = [
        word
        for name in ("postgresql", "python")
        for _, text in main_texts(crawl_of(name, "nothing")[0])
        for word in text.split()
        if "<" not in word
    ]
    names = sorted({word.lower() for word in words if word.isalpha() and len(word) > 4})
    titles = [" ".join(chance.sample(names, chance.choice([2, 3]))) for _ in range(pages)]
    popularity = list(accumulate(1 / (rank + 10) for rank in range(pages)))

    def link(number):
        return f'<a href="/{number % 100}/{number}.html">{titles[number]}</a>'

    menu, footer = ("".join(f"<li>{link(number)}" for number in numbers) for numbers in (range(40), range(40, 60)))
    for number in range(pages):
        paragraphs, start = [], chance.randrange(len(words) - 1000)
        for place, other in enumerate(chance.choices(range(pages), cum_weights=popularity, k=10)):
            own = words[start + 100 * place : start + 100 * place + 98]
            own.insert(chance.randrange(98), link(other) if place % 2 else titles[other])
            paragraphs.append(f"<p>{' '.join(own)}</p>")
        more = "".join(f"<li>{link(other % pages)}" for other in (number + 1, 2 * number, 2 * number + 1))
        (folder := root / str(number % 100)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.html").write_text(
            f"<!DOCTYPE html><html lang=en><meta charset=utf-8><title>{titles[number]} | Articles</title><nav><ul>{menu}</ul></nav>"
            f"<main><h1>{titles[number]}</h1>{''.join(paragraphs)}</main><aside><ul>{more}</ul></aside><footer><ul>{footer}</ul></footer>"
        )
    (root / "index.html").write_text(link(0))
