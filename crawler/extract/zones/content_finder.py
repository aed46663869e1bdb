"""Chooses, among the children of a box, those that hold the page's content."""

from typing import NamedTuple

from crawler.extract.zones.boxes import HEADINGS, PROSE_IN_MENU, Box

# A page with less prose than this may have more in its footer than in its content.
_AMPLE_PROSE = 400
_PROSE_IN_LONG_FOOTER = 1500
_SECTIONS_IN_A_ROW = 4


class ContentFinder(NamedTuple):
    """Its clues are elements, given by their numbers in the order of the document."""

    title: int | None
    """This is the heading that names the page."""
    main: int | None
    """This is the element that the author marked as the main content."""

    def content_among(self, box: Box) -> range:
        """Give the places of the children from the first to the last that is content."""
        children = box.children()
        for place, child in enumerate(children):
            if child.holds(self.main) or (self.main is None and self._is_nearly_all(child, box)):
                return range(place, place + 1)
        weights = [self._weight(child) for child in children]
        # The second of the page's two parts can be a notice that lies over the first.
        may_be_notice = box.is_outermost and children[-1].links <= 2 and children[-1].prose <= _AMPLE_PROSE
        for end in (0, -1) if len(children) > 2 else (-1,) if may_be_notice else ():
            if not self.is_surely_content(children[end]):
                # The first or last of several is more often a header or a footer than a short text.
                weights[end] /= 10
        best = max(_groups(box, self.title), key=lambda places: sum([weights[place] for place in places]))
        first = children[best[0]]
        if len(best) == 1 and first.is_divisible and 2 * weights[best[0]] >= sum(weights) and not first.is_heading:
            return range(best[0], best[0] + 1)
        held = [*best, *(place for place, child in enumerate(children) if self._is_part_of_a_text(child))]
        end = max(held) + 1
        # A heading belongs to what follows it.
        has_sequel = children[end - 1].is_heading and end < len(children) and not children[end].names.zone
        return range(min(held), end + has_sequel)

    def is_surely_content(self, box: Box) -> bool:
        if box.names.is_content or box.holds(self.main) or box.holds(self.title) or box.prose > _PROSE_IN_LONG_FOOTER:
            return True
        if box.prose + box.link_size <= _AMPLE_PROSE:
            return False
        may_be_footer = box.links_after < 2 <= box.links_before and box.prose > box.size_of_titles
        return box.prose + box.size_of_titles > (_PROSE_IN_LONG_FOOTER if may_be_footer else _AMPLE_PROSE)

    def _is_nearly_all(self, child: Box, box: Box) -> bool:
        """This settles most boxes without the work of weighing each child."""
        has_most = child.prose > 2 * (box.prose - child.prose) + (box.link_size - child.link_size) / 2
        is_plain = child.is_divisible and not (box.look_alikes or child.names.zone)
        return has_most and is_plain and child.holds(self.title) and not child.is_heading

    def _weight(self, box: Box) -> float:
        weight = box.prose + box.size_of_titles / 2 + box.link_size / 50
        if box.holds(self.title):
            weight = 2 * weight + box.link_size / 2 + _AMPLE_PROSE
        return weight * (0.1 if box.names.zone else 2 if box.names.is_content else 1)

    def _is_part_of_a_text(self, box: Box) -> bool:
        """Paragraphs and headings that stand side by side are one text, with whatever lies between them."""
        if box.names.zone or box.tag == "div":
            return False
        if box.tag in HEADINGS:
            return box.holds(self.title)
        return box.prose > (_AMPLE_PROSE if box.is_divisible else PROSE_IN_MENU) and box.is_running_text


def _groups(box: Box, title: int | None) -> list[list[int]]:
    """Give the children's places. The items of one listing are together, and so are the sections of one text."""
    children, groups = box.children(), []
    for places in box.look_alikes:
        if children[places[0]].is_divisible and not children[places[0]].names.zone:
            groups.append([place for place in places if children[place].is_item] or _sections(box, places, title))
    # A group weighs at least as much as any of its members, and so goes before them.
    return [*filter(None, groups), *([place] for place in range(len(children)))]


def _sections(box: Box, look_alikes: list[int], title: int | None) -> list[int]:
    children = box.children()
    places = [place for place in look_alikes if children[place].starts_with_heading]
    if len(places) >= _SECTIONS_IN_A_ROW:
        return places
    # At the outermost level, a few parts with headings may be the header, the content and the footer.
    if not box.lies_between_links:
        return []
    # Beside a text or the title, a list of links under a heading may be a sidebar.
    texts = [n for n in places if children[n].holds(title) or children[n].prose > PROSE_IN_MENU * children[n].links]
    return texts or places
