"""Nests a section's items, by their indentation or, where that was lost, by their markers and words."""

import re
from itertools import pairwise

from ctdb.language.criteria import cohorts
from ctdb.language.criteria.item import MAX_DEPTH, Item
from ctdb.language.criteria.tables import LABELS, cues, label_role

_SOME = cues("one", "several")
_STOCK = cues("stock")
_REMARK = cues("remark")
_FILLER = cues("filler")
_LINK = r"\(?(and ?/ ?or|or|and)\)?"
_ONLY_LINK = re.compile(rf"\W*{_LINK}\W*", re.I)
_LEADING_LINK = re.compile(rf"-?{_LINK}[-,:]? ", re.I)
_TRAILING_LINK = re.compile(rf"(?<=[ ,;.])-?{_LINK}[-,;.]?$", re.I)
_DEMAND = re.compile(r"(?:\w+ ){0,2}must\b|no\b")


def outline(items: list[Item]) -> list[Item]:
    top = Item("")
    path = [top]
    for item, below in pairwise([*_linked(items), top]):
        lower = item.text.lower()
        if lower in LABELS and item.stands_over(below):
            item.text += ":"
        if not item.cohort and not item.kind:
            item.cohort = cohorts.labelled(item.text, item.stands_over(below))[0]
        if item.cohort and not item.marker.style and below.marker.style:
            item.indent = min(item.indent, below.indent)
        previous = path[-1]
        is_remark = previous is not top and bool(_REMARK.match(lower.lstrip("(["))) and not _is_waiting(previous)
        if is_remark and not item.leads_in and not is_filler(lower):
            previous.text += f" {item.text}"
            continue
        if not (is_remark and lower.startswith(("except", "unless"))):
            _close(path, item, lower)
        if len(path) > MAX_DEPTH:
            path[-1].text += f" {item.text}"
        else:
            path[-1].children.append(item)
            path.append(item)
    return top.children


def is_filler(lower: str) -> bool:
    return len(lower) < 120 and bool(_FILLER.fullmatch(lower.rstrip(". ")))


def _linked(items: list[Item]) -> list[Item]:
    """Moves each OR and AND between items out of the text, into the later item's `link`."""
    kept: list[Item] = []
    link = ""
    for item in items:
        if len(item.text) < 14 and (alone := _ONLY_LINK.fullmatch(item.text)):
            link = _link(alone[1].upper())
            continue
        if kept and (leading := _LEADING_LINK.match(item.text)):
            link, item.text = _link(leading[1]), item.text[leading.end() :]
        item.link, link = link, ""
        if trailing := _TRAILING_LINK.search(item.text, max(len(item.text) - 12, 0)):
            link, item.text = _link(trailing[1]), item.text[: trailing.start()].rstrip()
        if item.text:
            kept.append(item)
    return kept


def _link(word: str) -> str:
    return "or" if word.lower().endswith("or") else word if word == "AND" else "and"


def _is_waiting(item: Item) -> bool:
    return not item.children and item.leads_in


def _is_subheading(item: Item) -> bool:
    """An unmarked cohort label, which holds until the next one."""
    return item.cohort is not None and not item.marker.style and (item.leads_in or len(item.text) < 100)


def _close(path: list[Item], item: Item, lower: str) -> None:
    """Shortens the path of open items to the new item's parent."""
    if len(path) == 1 or _opens_list(path[-1], item, path[-2]):
        return
    floor = 1
    for depth in range(1, len(path)):
        above = path[depth]
        if above.cohort and (_is_subheading(above) or above.is_flat):
            if item.cohort and item.indent <= above.indent + 1 and (not item.marker.style or above.marker.style):
                del path[depth:]
                return
            if depth == floor:
                floor += 1
    while len(path) > floor and path[-1].indent > item.indent + 1:
        path.pop()
    for depth in range(len(path) - 1, floor - 1, -1):
        peer = path[depth]
        if peer.indent < item.indent - 1:
            break
        if peer.marker.style == item.marker.style and not (item.marker.ordinal == 1 and peer.marker.ordinal > 1):
            del path[depth:]
            while len(path) > floor and path[-1].is_flat and _ends_flat_list(path[-1], item, lower):
                path.pop()
            return
    # A style that is not open: an indented or a first item nests, and anything else closes the lists beside it.
    while len(path) > floor and not _holds(path[-1], item):
        path.pop()


def _opens_list(previous: Item, item: Item, outer: Item) -> bool:
    """Whether the item is the first under the one before."""
    deeper = item.indent > previous.indent + 1
    if item.cohort and previous.cohort and not deeper and item.marker.style == previous.marker.style:
        return False
    if _is_subheading(previous):
        return previous.leads_in or bool(item.marker.style) or cohorts.labelled(previous.text)[1]
    if previous.leads_in:
        if label_role(previous.text) and label_role(item.text) and not deeper:
            return False
        shallower = item.indent < previous.indent - 1
        return not (shallower and item.marker.style) or bool(previous.cohort or _SOME.search(previous.text.lower()))
    if item.link == "or":
        if deeper:
            item.indent, item.marker = previous.indent, previous.marker
        return False
    if not previous.marker.style:
        resumes = item.marker.style == outer.marker.style and item.indent <= outer.indent + 1
        is_title = len(previous.text) < 60 and not previous.text.endswith(".") and not resumes
        return bool(item.marker.style) and item.marker.ordinal < 2 and is_title and item.indent >= previous.indent
    return deeper


def _holds(parent: Item, item: Item) -> bool:
    if not parent.marker.style:
        return bool(parent.children) and bool(item.marker.style) and item.marker.ordinal < 2
    if item.indent > parent.indent + 1:
        return True
    if item.marker.ordinal:
        return item.marker.ordinal == 1 and item.marker.style != parent.marker.style
    return bool(item.marker.style) and bool(parent.marker.ordinal or item.marker.style == "•")


def _ends_flat_list(parent: Item, item: Item, lower: str) -> bool:
    """An item wrongly left out of a list of alternatives becomes a requirement, so those end only on good evidence."""
    if item.link == "or":
        return False
    children = parent.children
    first, last = children[0], children[-1]
    if _STOCK.match(lower) and not _STOCK.match(first.text.lower()) and len(children) > 1:
        return True
    if len(children) > 1 and not item.text[0].islower():
        if last.link == "or" and not any(child.link for child in children[1:-1]) and len(children) > 2:
            return True
        if last.text.endswith(".") and first.text.endswith((",", ";")):
            return True
        if first.text[0].islower() and last.text[0].islower() and first.text[:4].islower():
            return True
    words = parent.text.lower()
    if _SOME.search(words) and not words.startswith(("no", "must not")):
        return item.leads_in and len(children) > 1 and not first.leads_in and bool(_DEMAND.match(lower))
    return item.leads_in or (bool(_DEMAND.match(lower)) and not _DEMAND.match(first.text.lower()) and len(children) > 1)
