"""URL identity, and the public WHATWG cases through our own resolver."""

import json
import re

import pytest
from ada_url import normalize_url
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from crawler.extract.elements import Elements
from crawler.extract.resolver import PageResolver
from crawler.model.urls import URL_PADDING, UrlRules
from tests.support.crawls import public_data

RULES = UrlRules(["example.com"])
BASE = "https://example.com/a/b?page=2"


def resolver(base):
    return PageResolver(Elements(LexborHTMLParser("")), base, "utf-8", RULES)


@pytest.mark.parametrize(
    ("href", "identity", "request_url"),
    [
        ("/x?b=2&a=1&b=1#top", "/x?a=1&b=2&b=1", "/x?b=2&a=1&b=1"),
        ("/x?utm_source=a&GCLID=1&_ga=2", "/x", "/x"),
        ("/x?utm=1&my_gclid=2", "/x?my_gclid=2&utm=1", "/x?utm=1&my_gclid=2"),
        ("/%c3%a9?q=%2f+%20", "/%C3%A9?q=%2F+%20", "/%c3%a9?q=%2f+%20"),
        ("/x?", "/x", "/x"),
        ("https://user:secret@EXAMPLE.com:443/X/", "/X/", "/X/"),
    ],
)
def test_identity_and_request(href, identity, request_url):
    address = RULES.resolve(href, BASE)
    assert (address.identity, address.request) == (
        f"https://example.com{identity}",
        f"https://example.com{request_url}",
    )


@pytest.mark.parametrize("typed", ["example.com:8080/a", "//example.com:8080/a", " HTTPS://Example.com:8080/a\n"])
def test_typed_urls(typed):
    assert RULES.parse_typed(typed).identity == "https://example.com:8080/a"


@given(
    st.lists(
        st.sampled_from([*"/\\?#:.&= \t%é@", "..", "a", "https:", "http://", "https://", "utm_x"]), max_size=7
    ).map("".join)
)
def test_the_cache_never_changes_a_result_and_an_identity_is_its_own(href):
    def outcome(resolve):
        try:
            return resolve()
        except ValueError:
            return "malformed"

    for base in (BASE, "https://example.com/a/c", "http://example.com/"):
        expected = outcome(lambda: RULES.resolve(href, base)) if href.strip(URL_PADDING) else None  # noqa: B023
        assert outcome(lambda: resolver(base).resolve(href)) == expected  # noqa: B023
        if expected not in (None, "malformed"):
            assert RULES.resolve(expected.identity, base).identity == expected.identity


def test_the_whatwg_cases():
    cases = [case for case in json.loads(public_data("urltestdata.json").read_bytes()) if isinstance(case, dict)]
    assert len(cases) > 800
    for case in cases:
        # A page always has a base, and an empty href is no link.
        href = case["input"].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if not href.strip(URL_PADDING):
            continue
        address = resolver(normalize_url(case["base"] or "about:blank")).try_resolve(href)
        if case.get("failure") or case["protocol"] not in ("http:", "https:"):
            assert address is None, case
        else:
            search = case["search"] if re.search("[^?&]", case["search"]) or case["search"].startswith("??") else ""
            assert address.request == f"{case['protocol']}//{case['host']}{case['pathname']}{search}", case
