"""Pieces of pages whose links come by script."""

import json

from tests.support.server import Reply

_ADD = "document.body.append(Object.assign(document.createElement('a'), {href, text: 'made'}))"


def adding(href):
    """`href` is JavaScript."""
    return f"<body><script>{{ const href = {href}; {_ADD} }}</script>"


def fetching(arguments):
    """Adds a link for each URL in the JSON list that `fetch` gets with these arguments."""
    return f"<body><script>fetch({arguments}).then(r => r.json()).then(all => all.forEach(href => {_ADD}))</script>"


def json_reply(value, status=200, headers=None):
    return Reply(json.dumps(value), status, "application/json", {"Access-Control-Allow-Origin": "*", **(headers or {})})
