"""Checking a redirect map, and reading its file."""

import json

import pytest

from crawler.base.errors import CrawlError
from crawler.discover.redirect_map import parse_redirect_map
from tests.support.crawls import linkatlas
from tests.support.server import Site, redirect, text

NEW = "https://new.example"


def test_each_verdict(tmp_path):
    routes = {
        "/ok": redirect(f"{NEW}/page"),
        "/ok?utm_source=x": redirect("/page"),
        "/chain": redirect("/ok", 308),
        "/soft": redirect("/ok", 302),
        "/soft-later": redirect(f"{NEW}/soft"),
        "/refresh": f'<meta http-equiv=refresh content="0; url={NEW}/page">',
        "/astray": redirect("https://third.example/page"),
        "/to-error": redirect(f"{NEW}/missing"),
        "/loop": redirect("/loop"),
        "/photo.jpg": redirect(f"{NEW}/page?utm_source=old"),
        "/page?utm_source=old": "A page",
        "/silent": lambda request: request.reset(),
        "/page": "A page",
        "/robots.txt": text("User-agent: *\nDisallow: /private"),
    }
    page = f"{NEW}/page"
    expected = [
        ("/ok", page, "ok", page, 200, 1),
        ("/ok?utm_source=x", page, "wrong_target", "https://old.example/page", 200, 1),
        ("/photo.jpg", page, "ok", f"{page}?utm_source=old", 200, 1),
        ("/page", "/page", "ok", "https://old.example/page", 200, 0),
        ("/chain", page, "chain", page, 200, 2),
        ("/soft", page, "temporary", page, 200, 2),
        ("/soft-later", page, "temporary", page, 200, 3),
        ("/refresh", page, "temporary", page, 200, 1),
        ("/astray", page, "wrong_target", "https://third.example/page", 200, 1),
        ("/page", page, "not_redirected", "https://old.example/page", 200, 0),
        ("/to-error", f"{NEW}/missing", "broken", f"{NEW}/missing", 404, 1),
        ("/forgotten", page, "broken", "https://old.example/forgotten", 404, 0),
        ("/loop", page, "loop", None, None, 1),
        ("/silent", page, "no_answer", None, None, None),
        ("/private", page, "no_answer", None, None, None),
        ("/chain", "", "not_mapped", page, 200, 2),
    ]
    (tmp_path / "map.csv").write_text("".join(f"{old},{new}\n" for old, new, *_ in expected))
    (tmp_path / "quick.toml").write_text("retries = 0\nrate = 0")
    with Site(routes) as site:
        flags = [
            "--site",
            "old.example",
            "--format",
            "jsonl",
            "--out",
            tmp_path / "map",
            "--config",
            tmp_path / "quick.toml",
        ]
        result = linkatlas("redirects", tmp_path / "map.csv", *flags, "--basic-auth", "a:b", *site.flags)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["verdict"], row["final_url"], row["final_status_code"], row["hops"]) for row in rows] == [
        row[2:] for row in expected
    ]
    assert "3 ok, 1 chain" in result.stderr
    assert {seen.host for seen in site.requests if seen.headers["Authorization"]} == {"old.example"}
    check = linkatlas("view", "run", tmp_path / "map", "redirects-that-miss-the-map", "--count", "--fail-on-rows")
    assert (check.returncode, check.stdout) == (3, "13\n")


@pytest.mark.parametrize(
    "text",
    [
        "https://a.example/x,1 https://a.example/y",
        "https://a.example/x,1\t/y\r\n\r\n",
        'Migration 2027\n\nOld URL,New URL,Note\n"https://a.example/x,1", a.example/y,see below\n',
        "Status;Nouvelle URL;Ancienne URL\n301;/y;https://a.example/x,1\n;;\n",
        "Page\tSeen on\tredirect_to\tredirect_from\nA\t/z\t/y\thttps://a.example/x,1",
    ],
)
def test_a_map_as_people_save_it(text):
    assert parse_redirect_map(text, "it") == (["https://a.example/x,1"], ["https://a.example/y"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("/x,/y", "line 1: '/x' is only a path"),
        ("a.example/x,/y\na.example/z,gone", "line 2: 'gone' is not a URL"),
        ("a.example/x,/y\n,/z", "line 2: '' is not a URL"),
        ("a.example/x,/y,/z", "3 of its columns"),
        ("a.example/x\na.example/y", "It needs two"),
        ("", "holds no URL"),
    ],
)
def test_a_wrong_map_is_explained(text, message):
    with pytest.raises(CrawlError, match=message):
        parse_redirect_map(text, "it")
