"""What version 1 of each format wrote opens whole. The files in fixtures/format-1 are never made again."""

import shutil

import pytest

from crawler.jobs.rezone import rezone
from explorer.workspace.bundle import open_bundle
from explorer.workspace.folder import Workspace
from explorer.workspace.segment_file import SegmentFile
from explorer.workspace.views.offered import offered_views
from explorer.workspace.views.store import read_view_file
from tests.support.crawls import Result
from tests.support.stored import FROZEN, assert_whole


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(FROZEN / "crawl", tmp_path / "crawl")


def test_a_crawl_opens_from_its_tables_alone(stored):
    shutil.rmtree(stored / "journal-1")
    assert_whole(stored)
    counts = Result(stored).values("links", "anchor = 'Terms' group by position, origin.depth")
    assert sum(count for _, _, count in counts) == 4


def test_a_crawl_opens_from_its_journal_alone(stored):
    [tables] = stored.glob("tables-*")
    shutil.rmtree(tables)
    assert_whole(stored)


def test_a_table_that_is_missing_is_made_again(stored):
    next(stored.glob("tables-*/links_by_anchor.parquet")).unlink()
    assert Result(stored).values("links", "anchor = 'Terms' select count()") == [4]


def test_its_html_gives_the_same_rows_again(stored):
    rezone(stored, {}, keep_others=True)
    assert_whole(stored)


def test_views_give_their_rows(stored):
    links, what_if = (read_view_file(FROZEN / name, name) for name in ("view.toml", "what-if.toml"))
    assert (links.name, links.note, links.site) == ("Broken footer links", "One fix mends them all.", "example.com")
    origins = ("/", "/listed", "/shop/", "/shop/lamp")
    assert Result(stored).values(links.dataset, links.query) == [(origin, "/gone") for origin in origins]
    assert what_if.parameters.texts() == {"remove": "position = footer", "add": "/ /listed", "fix_redirects": "yes"}
    assert Result(stored).through(parameters=what_if.parameters).values(what_if.dataset, what_if.query) == [
        "/gone",
        "/old",
    ]


def test_a_bundle_opens_with_its_view_and_segments(tmp_path):
    workspace = Workspace(tmp_path)
    path = open_bundle(FROZEN / "bundle.zip", workspace)
    assert_whole(path)
    views = [stored.view for stored in offered_views(workspace, path) if stored.kind == "bundled"]
    assert views == [read_view_file(FROZEN / "view.toml", "view.toml")]
    assert SegmentFile(workspace, path).read().rules == (("Shop", 'urlpath startswith "/shop"', "#0f9d8a"),)
