"""HTML as a tree. A string in it is always a text node, so no text can become markup."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from explorer.engine.cancellation import QueryCancelledError
from explorer.web.widgets.component import mount
from explorer.web.wording import explanation


class Action(NamedTuple):
    key: str
    """This says what it does, so that a click on an outdated screen does that or nothing."""
    run: Callable[..., object]
    """On a box for text, it is given that text."""


@dataclass(frozen=True, slots=True)
class Node:
    tag: str
    children: "tuple[Child, ...]"
    attributes: dict[str, Any]
    action: Action | None


Child = Node | str | None | Iterable["Child"]


def h(tag: str, /, *children: Child, action: Action | None = None, **attributes: Any) -> Node:
    """The tag can have classes, as in `div.card`. In an attribute's name, `_` stands for `-`."""
    return Node(tag, children, attributes, action)


def show_html(
    key: str,
    *children: Child,
    scope: dict[str, str] | None = None,
    stamp: str = "",
    follow: Callable[[str, str], object] = lambda *_: None,
    is_narrow: bool = False,
) -> None:
    """`follow` gets each click on a link that starts with `?`, with the `stamp` that it was drawn with. URL menus look in `scope`."""
    actions: dict[str, Callable[..., object]] = {}

    def on_action(action: dict[str, str]) -> None:
        if "link" in action:
            follow(action["link"], action["stamp"])
        elif run := actions.get(action["key"]):
            run(action["typed"]) if "typed" in action else run()

    mount("tree", key, {"tree": list(_plain(children, actions)), "scope": scope, "stamp": stamp}, on_action, is_narrow)


def _plain(children: Iterable[Child], actions: dict[str, Callable[..., object]]) -> Iterator[Any]:
    for child in children:
        if isinstance(child, str):
            yield child
        elif isinstance(child, Node):
            tag, *classes = child.tag.split(".")
            attributes = {
                name.replace("_", "-"): value for name, value in child.attributes.items() if value is not None
            }
            if classes:
                attributes["class"] = " ".join(classes)
            if child.action:
                attributes["data-action"] = child.action.key
                actions[child.action.key] = child.action.run
            yield [tag, attributes, *_plain(child.children, actions)]
        elif child is not None:
            yield from _plain(child, actions)


def problem(message: str, cure: Child = None) -> Node:
    """The lines after the first keep their spacing, since they mark a place in a query."""
    first_line, _, rest = message.partition("\n")
    more = h("pre" if rest.startswith(" ") else "p", rest) if rest else None
    return h("div.problem", h("p", first_line), more, cure, role="alert")


@contextmanager
def explained(key: str) -> Iterator[None]:
    """Whatever goes wrong ends the block, and is shown in its place."""
    try:
        yield
    except Exception as error:
        # Any action runs the screen again.
        again = h("p", h("button.button", "Run it again", action=Action("again", lambda: None)))
        is_cancelled = isinstance(error, QueryCancelledError)
        show_html(f"problem-{key}", problem(explanation(error), again if is_cancelled else None))


def card(title: str, *content: Child) -> Node:
    return h("section.card", h("h3", title), content, aria_label=title)


def download(label: str, address: str, about: str = "") -> Node:
    return h("a.download", h("b", label), h("span", about), href=address, download="")
