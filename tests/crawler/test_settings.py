"""The files that users bring: the config file and the list of URLs."""

import pytest

from crawler.base.errors import CrawlError
from crawler.discover.url_list import read_url_list
from crawler.model.settings import read_config, validate

CONFIG = 'rate = 2\nexclude = \'\\?tri=é\'\n\n[zones]\nnav = ["#menu", ".fil"]\nheader = ".masthead"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "site.toml").write_text(CONFIG, encoding=encoding, newline="\r\n")
    settings = validate(read_config(path))
    assert (settings.rate, settings.exclude) == (2, ["\\?tri=é"])
    assert settings.zones.rules == [
        ("nav", "#menu"),
        ("nav", ".fil"),
        ("header", ".masthead"),
        ("footer", "footer"),
        ("aside", "aside"),
    ]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("max_page = 3", "'max_page' is not a setting. Did you mean 'max_pages'?"),
        ("[zones]\nheder = ['.a']", "'heder' is not a zone. Did you mean 'header'?"),
        ("[zones]\nnav = ['div >> a']", "zones.nav: 'div >> a' is not a valid CSS selector"),
        ("[zones]\nnav = ['']", "is not a valid CSS selector"),
        ("[zones]\nresolve = 'nearest'", "zones.resolve: Input should be 'priority' or 'closest'"),
        ("[zones]\nnav = '.a'\nrate = 3", "'rate' is a setting, so it must stand above"),
        ("[fields]\nprice = 'p..x'", "fields.price.selector: 'p..x' is not a valid CSS selector"),
        ("[fields]\ntitle = 'h2'", "the name 'title' is taken"),
        ("[fields]\n'a b' = 'h2'", "lower-case letters, digits and underscores"),
        ("[fields.price]\nselector = 'b'\natribute = 'x'", "Did you mean 'attribute'?"),
        ("exclude = ['(']", "exclude: '(' is not a valid regular expression"),
        ("rate = -1", "rate: Input should be greater than or equal to 0"),
        ("rate = nan", "rate: Input should be a finite number"),
        ("max_pages = true", "max_pages: Input should be a valid integer"),
        ("hosts = ['not a host']", "'not a host' is not a web address"),
        ("connect_to = { a = '999.1.1.1' }", "IP:port"),
        ("connect_to = { a = '127.0.0.1:99999' }", "IP:port"),
        ('[headers]\nX-A = "a\\r\\nX-B: b"', "text on one line"),
        ("basic_auth = 'no-colon'", "basic_auth: expected user:password."),
        ("render = “never”", "is not valid TOML"),
    ],
)
def test_a_mistake_in_a_config_is_named(tmp_path, config, message):
    (path := tmp_path / "site.toml").write_text(config, encoding="utf-8")
    with pytest.raises(CrawlError) as error:
        read_config(path)
    assert message in str(error.value)
    assert "site.toml" in str(error.value)


A, B = "https://example.com/a,b;c", "https://example.com/café"


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("list.txt", f"{A}\n{B}", "utf-8"),
        ("list.txt", f"# to check\r\n\r\n  {A} \r\n{B}\r\n\r\n", "utf-8-sig"),
        ("list.txt", f"Address\tStatus\r\n{A}\t200\r\n{B}\t404\r\n", "utf-16"),
        ("list.csv", f"URL\r{A}\r{B}\r", "cp1252"),
        ("list.csv", f'"{A}"\n"{B}"\n', "utf-8"),
        ("list.csv", f'Note,URL\n"two\nlines","{A}"\n,\nx,{B}\nshort\n', "utf-8"),
        (
            "list.csv",
            f'Export du 1er janvier\n\nAdresse;Clics;Canonique\n"{A}";1,5;{B}\n{B};2,5;{B}\n',
            "utf-8-sig",
        ),
    ],
)
def test_a_list_of_urls_as_people_save_it(tmp_path, name, text, encoding):
    (path := tmp_path / name).write_bytes(text.encode(encoding))
    assert read_url_list(path) == [A, B]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no URL"),
        (b"https://example.com/\n/a-path\n", "line 2: '/a-path' is not a full URL"),
        (b"from,to\nhttps://example.com/a,https://example.com/b\n", "URLs in 2 columns"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not a text file"),
    ],
)
def test_a_list_that_cannot_be_read_says_why(tmp_path, content, message):
    (path := tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(CrawlError, match=message):
        read_url_list(path)
