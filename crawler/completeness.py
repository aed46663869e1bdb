"""Says why a crawl covers only part of its site."""

from crawler.store.folder import Summary

_PARTIAL = "Inlinks, Inrank and orphans cover only the {fetched:,} pages fetched, of {known:,} known."
_WHY_PARTIAL = {
    "running": "This crawl is still running.",
    "max_pages": "This crawl stopped at its page limit.",
    "max_depth": "This crawl stopped at its depth limit.",
    "interrupted": "This crawl was stopped before its end.",
    "failed": "This crawl was stopped by an error.",
    "list": "This is a crawl of a list of URLs.",
}


def partial_notice(summary: Summary, is_running: bool) -> str | None:
    state: str = "running" if is_running else summary.manifest.ending or "interrupted"
    if state == "complete" and summary.manifest.is_list:
        state = "list"
    if state not in _WHY_PARTIAL:
        return None
    counts = _PARTIAL.format(fetched=summary.fetched_pages, known=summary.rows["pages"])
    return f"{_WHY_PARTIAL[state]} {counts}"
