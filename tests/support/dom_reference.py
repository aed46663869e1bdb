"""Reads a page's links from Chromium's own DOM, with none of the crawler's code."""

READ = """(zones) => {
    const tags = [...document.querySelectorAll("a")];
    const byPriority = (a) => ["header", "footer", "nav", "aside"].find((tag) => a.closest(tag)) ?? "main";
    const byClosest = (a) => {
        for (let node = a; node; node = node.parentElement)
            for (const [zone, selector] of zones) if (node.matches(selector)) return zone;
        return "main";
    };
    const links = tags.filter((a) => a.getAttribute("href")?.trim() && /^https?:$/.test(a.protocol));
    return {
        aTags: tags.length,
        links: links.map((a) => [a.getAttribute("href"), a.href.split("#")[0], byPriority(a), byClosest(a)]),
    };
}"""


def read_dom(browser, urls, zones, scripts):
    """For each URL: its number of a tags, and each link's href, resolved URL, default zone and custom zone."""
    with browser.new_context(java_script_enabled=scripts, viewport={"width": 1366, "height": 900}) as context:
        page = context.new_page()
        for url in urls:
            page.goto(url)
            found = page.evaluate(READ, zones)
            yield url, found["aTags"], [tuple(link) for link in found["links"]]
