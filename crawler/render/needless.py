"""The requests that a page makes, but does not need in order to show its links."""

import re
from collections.abc import Mapping

# Where pages report visits and errors. A crawl must not show up in the site's statistics.
ANALYTICS = re.compile(
    r"https?://([^/]+\.)?(google-analytics\.com|analytics\.google\.com|doubleclick\.net|googleadservices\.com"
    r"|googlesyndication\.com|hotjar\.(com|io)|clarity\.ms|bat\.bing\.com|api\.segment\.io|mixpanel\.com"
    r"|amplitude\.com|plausible\.io|usefathom\.com|mc\.yandex\.(ru|com)|scorecardresearch\.com|nr-data\.net"
    r"|cloudflareinsights\.com|ads\.linkedin\.com|analytics\.tiktok\.com|omtrdc\.net|xiti\.com|facebook\.com/tr"
    r"|ingest\.(\w+\.)?sentry\.io|(notify|sessions)\.bugsnag\.com|browser-intake-[\w-]*datadoghq\.(com|eu)"
    r"|monorail-edge\.shopifysvc\.com|vitals\.vercel-insights\.com)"
    r"(:\d+)?[/?]|https?://[^?]*/(g/collect|ccm/collect|matomo\.php|piwik\.php|cdn-cgi/rum"
    r"|_vercel/(speed-)?insights/(view|event|vitals))(\?|$)"
)
# Browsers send the first for link elements, Link headers and speculation rules. Routers send the others.
_PURPOSE_HEADERS = ("sec-purpose", "purpose", "x-purpose", "x-sec-purpose", "x-moz")
_SPECULATIVE = re.compile("prefetch|prerender|preview|preload")


def is_speculative(headers: Mapping[str, str]) -> bool:
    """Whether it is for a page that the visitor may go to next. The names are in lower case."""
    return any(
        # Such as Next-Router-Prefetch, X-Middleware-Prefetch and HX-Preloaded.
        _SPECULATIVE.search(value.lower() if name in _PURPOSE_HEADERS else name) and value not in ("0", "false")
        for name, value in headers.items()
    )
