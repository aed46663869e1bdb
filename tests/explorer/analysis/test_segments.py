"""Segments as fields, and the file that holds them."""

import json
from collections import Counter

import duckdb
import pytest

from crawler.base.errors import CrawlError
from explorer.datasets.description import SEGMENT_FACETS
from explorer.datasets.segments import Segment, Segments
from explorer.services.exploring.breakdowns import between_segments
from explorer.services.exploring.facets import count_wide_facet, toggled
from explorer.workspace.folder import Workspace
from explorer.workspace.segment_file import SegmentFile, read_segments
from oql.errors import OqlError
from oql.parser import parse
from tests.support.crawls import REDESIGN, SAMPLE, linkatlas
from tests.support.server import links_to

RULES = (
    Segment("Lamps", 'url contains "lamp" and urlpath contains "lamp"'),
    Segment('Client\'s "blog"', 'urlpath startswith "/blog/"'),
    Segment("Lonely", "inlinks(position = main) = 0"),
)
ONCRAWL = [
    {"name": "Top", "color": "#ff0000", "oql": {"field": ["depth", "lte", "2"]}},
    {"name": "Blog", "color": "red; x", "oql": {"or": [{"field": ["urlpath", "startswith", "/blog"]}]}},
]


@pytest.fixture(scope="module")
def segmented(sample):
    return sample.through(segments=Segments(RULES))


@pytest.fixture(scope="module")
def expected(sample):
    linked = set(sample.values("links", "qualifying and position = main select target"))

    def segment(url):
        return (
            "Lamps"
            if "lamp" in url
            else RULES[1].name
            if url.startswith("/blog/")
            else "other"
            if url in linked
            else "Lonely"
        )

    return {url: segment(url) for url in sample.pages}


def test_the_default_is_the_first_directory(sample):
    nested = "urlpath matches '^/[^/]+/.' select "
    assert sample.values("pages", nested + "segment") == sample.values("pages", nested + "url_first_path")
    assert len(sample.rows("pages", 'segment = "/blog/"')) == 50


def test_the_first_match_wins_on_pages_and_on_both_ends_of_a_link(segmented, expected):
    assert dict(segmented.values("pages", "select url, segment")) == expected
    assert len(set(expected.values())) == 4
    for origin, target, *segments in segmented.values("links", "select origin, target, origin.segment, target.segment"):
        assert segments == [expected[origin], expected.get(target)]
    _, plan = segmented.session.prepare("links", "origin.segment = 'LAMPS' group by target.segment")
    assert duckdb.sql(segmented.session.sql(plan)).fetchall() == segmented.session.rows(plan)
    with pytest.raises(OqlError, match="no segment named 'Lamp'"):
        segmented.rows("pages", "segment = 'Lamp'")


def test_the_matrix_and_the_facets_count_the_links_that_they_open(segmented, expected, monkeypatch):
    session, links = segmented.session, segmented.values("links", "position = aside select origin, target")
    pairs = Counter((expected[origin], expected[target]) for origin, target in links if target in expected)
    flows = between_segments(session, parse("position = aside").filter, list(set(expected.values())), of_juice=False)
    assert (
        {flow.values: flow.size for flow in flows}
        == pairs
        == {flow.values: session.count(session.plan(*flow.rows)) for flow in flows}
    )

    monkeypatch.setattr("explorer.services.exploring.facets._WIDE_VALUES", 2)
    query, plan = session.prepare("links", "position = main and origin.segment = 'lonely'")
    facet = count_wide_facet(session, query, plan, SEGMENT_FACETS[0])
    assert (facet.selected, len(facet.counts)) == ({"Lonely"}, 3)
    for name, count in facet.counts.items():
        alone = toggled(toggled(query, facet.field, "Lonely"), facet.field, name)
        assert session.count(session.plan("links", alone)) == count


def test_oncrawls_json_applies_to_every_crawl_of_the_site_and_goes_into_a_bundle(sample, tmp_path):
    def run(*arguments, workspace="one"):
        return linkatlas(*arguments, "--workspace", tmp_path / workspace)

    (tmp_path / "groups.json").write_text(json.dumps(ONCRAWL), "utf-16")
    listed = run("segments", SAMPLE, "--load", tmp_path / "groups.json", "--format", "jsonl").stdout.splitlines()
    assert json.loads(listed[0]) == {
        "segment": "Top",
        "pages": len(sample.rows("pages", "depth <= 1")),
        "filter": "depth <= 1",
    }
    assert [rule.color for rule in SegmentFile(Workspace(tmp_path / "one"), REDESIGN).read().rules] == ["#ff0000", ""]
    run("bundle", SAMPLE, "--output", tmp_path / "shop.zip")
    copy = run("unbundle", tmp_path / "shop.zip", workspace="two").stdout.strip()
    assert run("segments", copy, "--format", "jsonl", workspace="two").stdout.splitlines() == listed

    (tmp_path / "one" / "segments" / "lampwright.example.toml").write_text("segments = [")
    assert run("query", SAMPLE, "pages", "--count").stdout == "271\n"
    assert "not valid TOML" in run("query", SAMPLE, "pages", "segment = '/blog'").stderr
    assert "/products" in run("segments", SAMPLE, "--reset").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"name": "A", "oql": {"field": ["seo_visits", "gt", 1]}}]', "segment 'A'.*no field 'seo_visits'"),
        ('[{"name": "A"}]', "must be a list like"),
        ('[{"name": "A", "oql": {}}, {"name": "a ", "oql": {}}]', "two are named"),
        ('[{"name": 5, "oql": {}}]', "needs a name"),
        ("[" + '{"a": [' * 5000, "must be a list like"),
        ('[[segments]]\nname = "A"', "a name, a filter"),
        ("format_version = 2", "newer linkatlas"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_explained(sample, tmp_path, text, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(CrawlError, match=message):
        read_segments(tmp_path / "file", sample.stored.manifest, "it")


@pytest.mark.parametrize("condition", ["segment = 'A'", "inlinks(origin.segment = 'A') > 0", "depth > 1 limit 5"])
def test_a_filter_that_cannot_make_a_segment_is_not_saved(tmp_path, condition):
    file = SegmentFile(Workspace(tmp_path), SAMPLE)
    with pytest.raises(CrawlError, match="segment 'A'"):
        file.replace([Segment("A", condition)])
    assert not file.path.exists()


def test_by_default_pages_outside_any_directory_are_one_segment(crawl):
    site = crawl({"/": links_to("/faq.html", "/a-post/", "/blog", "/blog/one")})
    assert dict(site.values("pages", "select url, segment")) == {
        "/": "/", "/faq.html": "/", "/a-post/": "/", "/blog": "/blog", "/blog/one": "/blog",
    }  # fmt: skip
