"""Link metrics, depth, Inrank and juice on generated sites, against an independent reckoning."""

import math
import random

import pytest

from tests.support import random_site
from tests.support.server import links_to


@pytest.mark.parametrize("concurrency", [1, 32])
@pytest.mark.parametrize("seed", range(4))
def test_a_random_site(crawl, monkeypatch, seed, concurrency):
    # So that even these few links span many commits, merged segments and chunks.
    monkeypatch.setattr("crawler.store.recorder._FULL_BYTES", 3000)
    monkeypatch.setattr("crawler.store.journal._MERGE_COUNT", 3)
    monkeypatch.setattr("crawler.analyse.measures._CHUNK_ROWS", 50)
    site, chance = random_site.generate(seed, 120), random.Random(seed)
    result = crawl(random_site.routes(site, lambda: chance.choice([0] * 9 + [0.03])), concurrency=concurrency)

    expected = random_site.expected_pages(site)
    assert len(expected) > 60
    assert {url: {name: page[name] for name in expected["/"]} for url, page in result.pages.items()} == expected
    assert result.values("external", "select url, inlinks, unique_inlinks, depth") == random_site.expected_external(
        site
    )

    ranks = random_site.expected_pagerank(site)
    lowest, highest = min(ranks.values()), max(ranks.values())
    links = result.values("links", "select origin, juice")
    for path, rank in ranks.items():
        scaled = 10 * math.log(rank / lowest) / math.log(highest / lowest)
        assert result.page(path, "pagerank", "inrank_decimal") == pytest.approx((rank, scaled), abs=1e-7)
        assert result.page(path, "inrank") == round(scaled)
        shares = random_site.sharing(site, path)
        passes = [link in shares and link.follow and site[path].robots_follow for link in site[path].links]
        juices = [0.85 * rank / len(shares) if passed else 0 for passed in passes]
        assert [juice for origin, juice in links if origin == path] == pytest.approx(juices, abs=1e-7)


def test_pages_of_equal_rank_are_all_10(crawl):
    result = crawl({"/": links_to("/a"), "/a": links_to("/b"), "/b": links_to("/")})
    assert result.values("pages", "select inrank") == [10] * 3
    assert result.values("links", "select juice") == pytest.approx([0.85] * 3)
