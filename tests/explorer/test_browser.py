"""The real explorer, driven in Chromium."""

import http.client
import os
import re
import shutil
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.crawls import COMMAND, SLOW_QUERY, linkatlas, wait_until
from tests.support.processes import free_port, serving
from tests.support.server import Site

expect.set_options(timeout=20_000)


@contextmanager
def explorer(*arguments):
    port = free_port()
    # Streamlit's own settings must not be able to open the server to the network.
    environment = os.environ | {
        "STREAMLIT_SERVER_ADDRESS": "0.0.0.0",
        "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true",
    }
    with serving([*COMMAND, "explore", "--no-browser", "--port", port, *arguments], port, env=environment) as process:
        process.port, process.url = port, f"http://127.0.0.1:{port}/"
        yield process


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("empty")


@pytest.fixture(scope="module")
def server(workspace):
    with explorer("--workspace", workspace) as process:
        yield process


class Screen:
    def __init__(self, browser, url):
        self.page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.query = self.page.get_by_role("textbox", name="OQL query")
        self.rows = self.page.locator("tbody tr")

    def facet(self, group, label):
        return self.page.get_by_role("group", name=group, exact=True).get_by_role("checkbox", name=label)

    def type(self, text):
        self.query.fill(text)
        self.query.press("Enter")

    def shortcut(self, column, label):
        self.rows.first.get_by_role("button", name=f"Shortcuts for {column}").click()
        self.page.get_by_role("menuitem", name=label).click()

    def shows(self, count, noun):
        expect(self.page.locator(".st-key-total strong")).to_have_text(f"{count:,} {noun}")


@pytest.fixture
def open_screen(chromium):
    screens = []
    yield lambda url: screens.append(Screen(chromium, url)) or screens[-1]
    for screen in screens:
        assert all(url.startswith(("http://127.0.0.1:", "data:", "blob:")) for url in screen.requests)
        screen.page.context.close()


def test_the_main_job(server, open_screen, sample):
    links = sample.rows("links", "qualifying")
    footer = [link for link in links if link["position"] == "footer"]
    broken = [link for link in footer if link["target_status_code"] == 404]

    screen = open_screen(server.url)
    screen.shows(len(links), "links")
    expect(screen.facet("Link position", "Footer")).to_contain_text(f"{len(footer):,}")
    screen.facet("Link position", "Footer").click()
    screen.shows(len(footer), "links")
    expect(screen.query).to_have_value("qualifying and position = footer")
    expect(screen.page.locator("td.zone")).to_have_text(["footer"] * 100)

    typed = "qualifying and position = footer and target.status_code >= 400"
    screen.type(typed)
    screen.shows(len(broken), "links")
    expect(screen.rows.first).to_contain_text("Careers")
    shared = screen.page.url

    screen.shortcut("target", "This page in Pages")
    screen.shows(1, "page")
    expect(screen.query).to_have_value('url = "https://www.lampwright.example/careers"')
    expect(screen.page.get_by_role("radio", name="Pages")).to_be_checked()

    screen.page.go_back()
    screen.shows(len(broken), "links")
    expect(screen.query).to_have_value(typed)
    assert screen.page.url == shared
    screen.page.go_back()
    screen.shows(len(footer), "links")
    screen.page.go_forward()
    screen.shows(len(broken), "links")

    other = open_screen(shared)
    other.shows(len(broken), "links")
    expect(other.query).to_have_value(typed)
    expect(other.facet("Link position", "Footer")).to_be_checked()


def test_sorting_and_paging_cover_all_rows_and_survive_a_reload(server, open_screen, sample):
    screen = open_screen(server.url)
    screen.page.get_by_role("radio", name="Pages").click()
    screen.page.get_by_role("button", name="Inlinks", exact=True).click()
    expect(screen.query).to_have_value("order by inlinks desc")
    screen.page.get_by_role("button", name="Page 3").click()
    last = sample.values("pages", "select url order by inlinks desc")[200:]
    for _ in range(2):
        expect(screen.page.locator("td.url")).to_have_text([sample.home + path for path in last])
        screen.page.reload()
    screen.page.get_by_role("button", name="Inlinks ↓").click()
    expect(screen.query).to_have_value("order by inlinks")
    expect(screen.rows).to_have_count(100)


def test_links_to_and_from_and_the_removable_qualifying_filter(server, open_screen, sample):
    screen = open_screen(server.url)
    screen.shortcut("origin", "Links from it")
    screen.shows(sum(sample.page("/", "outlinks", "external_outlinks")), "links")
    screen.shortcut("target", "Links to it")
    screen.shows(sample.page("/", "inlinks"), "links")
    screen.type("qualifying and category = external")
    expect(screen.rows.first).to_contain_text("photos.example")
    screen.shortcut("target", "This URL in External links")
    expect(screen.rows).to_have_text([re.compile("photos.example.*000<none>")])
    screen.page.get_by_role("radio", name="Links", exact=True).click()
    screen.facet("Counts in link metrics", "Yes").click()
    screen.shows(sample.stored.summary.rows["links"], "links")
    screen.page.reload()
    screen.shows(sample.stored.summary.rows["links"], "links")


def test_groups_and_oncrawls_json_work_in_the_browser(server, open_screen, sample):
    screen = open_screen(server.url)
    screen.type('{"field": ["origin_position", "equals", "footer"]}')
    screen.shows(len(sample.rows("links", "position = footer")), "links")
    screen.facet("Follow", "No").click()
    expect(screen.query).to_have_value("position = footer and follow = no")
    screen.type("group by position select position, count() as links")
    screen.shows(5, "groups")
    screen.page.get_by_role("button", name="links ↓").click()
    expect(screen.query).to_have_value("select position, count() as links group by position order by links")
    expect(screen.rows.first).to_contain_text("nav")


def test_a_slow_query_can_be_cancelled(open_screen, slow_crawl):
    with explorer(slow_crawl) as server:
        screen = open_screen(server.url)
        expect(screen.rows).to_have_count(100)
        screen.type(SLOW_QUERY)
        screen.page.get_by_role("button", name="Cancel the query").click()
        expect(screen.page.get_by_text("The query was cancelled.")).to_be_visible()
        wait_until(lambda: psutil.Process(server.pid).cpu_percent(0.2) < 30, seconds=10)
        screen.type("limit 3")
        expect(screen.rows).to_have_count(3)


def test_a_bad_query_an_empty_result_and_a_bad_link_are_explained(server, open_screen):
    screen = open_screen(server.url + "?crawl=sample-shop&page=999&q=position+%3D+foter")
    expect(screen.page.locator(".st-key-problem")).to_contain_text("Did you mean footer?")
    screen.type("juice > 999")
    expect(screen.page.get_by_text("No rows match")).to_be_visible()
    screen.page.goto(server.url + "?crawl=../![x](https://evil.example/x.png)")
    expect(screen.page.locator(".st-key-problem")).to_contain_text(
        "no crawl named '../![x](https://evil.example/x.png)'"
    )


def test_a_new_crawl_is_offered_with_its_text_inert_and_its_limits_told(server, workspace, open_screen):
    hostile = "![x](https://evil.example/x.png) <img src=https://evil.example/y.png> :red[z]"
    with Site({"/": f'<a href="/a">{hostile.replace("<", "&lt;")}</a>'}) as site:
        flags = ["--out", workspace / "mine", "--max-pages", "1", "--zone", "nav=a", *site.flags]
        assert linkatlas("crawl", "example.com", *flags).returncode == 0
    screen = open_screen(server.url + "?crawl=sample-shop")
    expect(screen.page.get_by_text("Zones go by priority")).to_be_visible()
    screen.page.get_by_role("combobox", name="Crawl").click()
    screen.page.get_by_role("option", name="mine").click()
    expect(screen.page.locator("td.text")).to_have_text([hostile])
    expect(screen.page.get_by_text("stopped at its page limit")).to_be_visible()
    expect(screen.page.get_by_text("closest matching ancestor")).to_be_visible()
    shutil.rmtree(workspace / "mine")


def test_it_listens_on_loopback_and_answers_no_other_site(server):
    listening = [item.laddr for item in psutil.Process(server.pid).net_connections() if item.status == "LISTEN"]
    assert listening == [("127.0.0.1", server.port)]

    def status(path, headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    socket = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    for path, headers, allowed in (("/?q=", {}, 200), ("/_stcore/stream", socket, 101)):
        assert status(path, headers) == allowed
        assert status(path, headers | {"Host": f"evil.example:{server.port}"}) == 403
        assert status(path, headers | {"Origin": "https://evil.example"}) == 403
    assert "Choose another with --port" in linkatlas("explore", "--no-browser", "--port", server.port).stderr
