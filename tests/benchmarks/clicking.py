"""From a click to its rows and facet counts on screen, in a real browser."""

import re
import statistics
import subprocess
import time
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from crawler.render.browsers import find_installed
from tests.benchmarks.measuring import megabytes
from tests.support.crawls import COMMAND
from tests.support.processes import free_port, serving

# Timed in the page, so that none of Playwright's own waits count.
_CLICK = """async (control) => {
  const place = () => document.getElementById("rows")?.dataset.place;
  const [before, started] = [place(), performance.now()];
  control.click();
  // The run ends with the last facet.
  while ([before, undefined].includes(place()) || !document.querySelector("[data-test-script-state=notRunning]")) {
    if (performance.now() - started > 120_000) throw new Error("The click showed no other rows.");
    await new Promise(requestAnimationFrame);
  }
  return (performance.now() - started) / 1000;
}"""


def _crowd(browser, url):
    """Each has a filter of their own, so that none gets another's answer."""
    pages = [browser.new_page() for _ in range(10)]
    for number, page in enumerate(pages):
        page.set_default_timeout(600_000)
        page.goto(f"{url}?{urlencode({'dataset': 'links', 'q': f'target.inlinks > {number}'})}")
        page.locator("#rows").wait_for()
        _settle(page)
    on_cue = f"""(control) => {{
      window.took = new Promise((go) => setTimeout(go, {1000 * (time.time() + 3)} - Date.now())).then(() => ({_CLICK})(control));
    }}"""
    for page in pages:
        page.get_by_role("checkbox", name="Main").evaluate(on_cue)
    seconds = max(page.evaluate("window.took") for page in pages)
    for page in pages:
        page.close()
    return seconds


def _settle(page):
    page.wait_for_timeout(300)
    page.locator("[data-test-script-state=notRunning]").wait_for()


def time_clicks(crawl):
    port = free_port()
    command = [*COMMAND, "explore", crawl, "--no-browser", "--port", port]
    with serving(command, port, stderr=subprocess.DEVNULL) as server, sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=find_installed(), args=flags)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(600_000)
        page.goto(f"http://127.0.0.1:{port}/")
        page.locator("#rows").wait_for()

        def click(control):
            _settle(page)
            return control.evaluate(_CLICK)

        def report(name, seconds):
            print(f"| {name} | {seconds:.2f} s, {megabytes(server):,.0f} MB |", flush=True)

        zones = page.get_by_role("group", name="Link position").get_by_role("checkbox")
        controls = {
            "a zone": [zones.nth(number) for number in range(3)],
            "the next page": [page.get_by_role("button", name="Next page")] * 3,
            "a column's header": [
                page.get_by_role("button", name=name) for name in ("Juice", "Target: Full URL", "Anchor")
            ],
        }
        for name, three in controls.items():
            report(f"click on {name}", statistics.median(map(click, three)))
        report("click on the last page", click(page.get_by_role("button", name=re.compile(r"^Page \d")).last))
        report("ten people click on a zone at once, the slowest", _crowd(browser, page.url.partition("?")[0]))
        report("click on a URL, for its details", click(page.locator("#rows td.url a").first))
        for tab, end in (("Overview", ".clean"), ("Segments", ".matrix")):
            _settle(page)
            started = time.perf_counter()
            page.get_by_role("link", name=tab, exact=True).click()
            page.locator(f".st-key-{'clean' if tab == 'Overview' else 'flows'} {end}").first.wait_for()
            report(f"open {tab}, whole", time.perf_counter() - started)
