"""Tables of keywords, as people write and export them."""

import pytest

from crawler.base.errors import CrawlError
from crawler.discover.keyword_list import parse_keywords

WANTED = [("brass lamps", "/lamps"), ("asp.net", "https://example.com/net")]


@pytest.mark.parametrize(
    "text",
    [
        "brass lamps,/lamps\nasp.net,https://example.com/net",
        "/lamps;brass lamps\r\nhttps://example.com/net;asp.net\r\n",
        "\ufeffKeyword\tURL\n\nbrass  lamps\t/lamps\nasp.net\thttps://example.com/net",
        "Seite;Suchbegriff\n/lamps;brass lamps\nhttps://example.com/net;asp.net",
        "My list\nQuery,Page,Clicks,Country\nbrass lamps,/lamps,5,fr\nasp.net,https://example.com/net,7,de",
        "Volume,Term,Address\n1200,brass lamps,/lamps\n30,asp.net,https://example.com/net",
        "Keyword,Ranking URL,Target URL\nbrass lamps,/a,/lamps\nasp.net,/b,https://example.com/net",
        "sep=;\nKeyword;URL\nbrass lamps;/lamps\nasp.net;https://example.com/net",
        "brass lamps   /lamps\nhttps://example.com/net asp.net",
        "brass lamps -> /lamps\nasp.net, https://example.com/net",
        "brass lamps\t/lamps\nasp.net https://example.com/net",
        "brass lamps /lamps\nasp.net\thttps://example.com/net",
    ],
)
def test_a_table_is_read_in_any_layout(text):
    assert [keyword[1:] for keyword in parse_keywords(text, "The file")] == WANTED


def test_commas_and_slashes_stay_in_a_keyword_and_a_url():
    text = 'Keyword,URL\n"lamps, brass","/a,b"\n/etc/hosts,/hosts\n404,/errors\n照明,/ja'
    wanted = [(2, "lamps, brass", "/a,b"), (3, "/etc/hosts", "/hosts"), (4, "404", "/errors"), (5, "照明", "/ja")]
    assert parse_keywords(text, "The file") == wanted


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lamps\nshades", "holds no URL"),
        ("Keyword,URL", "only a header"),
        ("/lamps\n/shades", "no keywords"),
        ("lamps,/lamps\nshades,", "line 2: 'shades' has no URL"),
        ("lamps,/lamps\n,/shades", "line 2: '/shades' has no keyword"),
        ("lamps,/lamps\nshades,shop/shades", "line 2: 'shop/shades' is not a URL"),
        ("shades,shop/shades\nlamps,/lamps", "line 1: 'shop/shades' is not a URL"),
        ("shades,\nlamps,/lamps", "line 1: 'shades' has no URL"),
        ("shades shop/shades\nlamps /lamps", "line 1"),
        ("Keyword,URL,Note\n,/lamps,urgent", "line 2: '/lamps' has no keyword"),
        ("URL,Volume\n/lamps,1200", "no keywords"),
        ("lamps,/lamps,urgent", "words in 2 columns"),
        ("lamps,/lamps,/shades", "URLs in 2 columns"),
    ],
)
def test_a_mistake_is_named_and_no_line_is_lost(text, cause):
    with pytest.raises(CrawlError, match=cause):
        parse_keywords(text, "The file")
