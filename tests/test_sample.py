"""The sample crawl is what the crawler makes of the sample shop, and shows what it should."""

from crawler.store.fields import CATEGORIES, POSITIONS
from sample_crawls.remake import crawl_shop
from tests.support.crawls import Result


def test_remaking_the_sample_gives_the_same_rows(sample, tmp_path):
    crawl_shop(tmp_path)
    assert Result(tmp_path, home=sample.home).comparable() == sample.comparable()


def test_the_sample_has_something_of_everything(sample):
    links = sample.rows("links")
    assert 200 < len(sample.pages) < 500
    assert {link["position"] for link in links} == set(POSITIONS)
    assert {link["category"] for link in links} == set(CATEGORIES)
    assert {link["target_status_code"] for link in links} == {200, 301, 302, 404, 500, None}
    assert {link["made_by_script"] for link in links} == {link["follow"] for link in links} == {True, False}
