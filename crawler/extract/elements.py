"""A tree's elements by tag."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode


class Elements:
    """This finds elements in one walk of the tree, where each selector would take its own. It does not see later changes."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        self._nodes = list(tree.root.traverse()) if tree.root else []
        self._numbers: defaultdict[str | None, list[int]] = defaultdict(list)
        for number, node in enumerate(self._nodes):
            self._numbers[node.tag].append(number)

    @cached_property
    def numbers(self) -> dict[int, int]:
        """Each element's place in the order of the document, by its `mem_id`."""
        return {node.mem_id: number for number, node in enumerate(self._nodes)}

    def numbers_of(self, tag: str) -> list[int]:
        return self._numbers[tag]

    def named(self, tags: Iterable[str]) -> list[LexborNode]:
        """The elements come in the order of the document."""
        numbers: list[int] = []
        for tag in tags:
            numbers += self._numbers.get(tag, ())
        numbers.sort()
        return [self._nodes[number] for number in numbers]

    def matching(self, selector: str) -> list[LexborNode]:
        return self.named([selector]) if selector.isalpha() and selector.islower() else self.tree.css(selector)
