"""Sorts items under their headings."""

import re
from dataclasses import dataclass, field, replace

from ctdb.language.criteria import cohorts, headings, layout, run_on
from ctdb.language.criteria.headings import Heading
from ctdb.language.criteria.item import Cohort, Item
from ctdb.language.facts import Kind

_HAS_WORD = re.compile(r"[^\W_]")


@dataclass(slots=True)
class Section:
    """`restarts` marks a bare inclusion heading after exclusions: the start of a cohort that has no name."""

    kind: Kind
    cohort: Cohort | None = None
    restarts: bool = False
    items: list[Item] = field(default_factory=list)


def sections(text: str) -> list[Section]:
    items = [piece for item in layout.items(text) for piece in run_on.at_headings(item) if _HAS_WORD.search(piece.text)]
    found = [headings.read(item) for item in items]
    # The last heading of each kind that has something under it.
    last = {each.kind: at for at, each in enumerate(found) if each and (each.rest or at + 1 < len(items))}
    result = [Section("inclusion")]
    title: Cohort | None = None
    in_block = False
    for at, (item, heading) in enumerate(zip(items, found, strict=True)):
        section = result[-1]
        below = items[at + 1] if at + 1 < len(items) else None
        heading = heading or _sentence_heading(item, section, last.get("exclusion", -1) > at)
        if heading is None:
            section.items += _cut(item, in_block)
        elif _is_aside(item, heading, section, below, last.get("exclusion", -1) > at):
            item.kind, item.cohort = heading.kind, heading.cohort
            section.items += _cut(item, in_block)
        else:
            title = _take_title(section, heading.kind) or title if heading.kind else title
            result.append(_opened(heading, section, title, in_block))
            in_block = in_block or heading.block
            if heading.rest:
                result[-1].items += _cut_rest(heading.rest, item, in_block)
    for section in result:
        if len(section.items) == 1:
            section.items = run_on.at_sentences(section.items[0]) if not section.items[0].kind else section.items
    return [section for section in result if section.items]


def _cut(item: Item, in_block: bool) -> list[Item]:
    if in_block and not item.kind and (not item.marker.style or ": " in item.text):
        return list(run_on.at_nci_labels(item))
    return run_on.at_lists(item)


def _cut_rest(rest: str, heading: Item, in_block: bool) -> list[Item]:
    items = [item for each in layout.items(rest) for item in _cut(replace(each, indent=-1), in_block)]
    for item in items:
        item.indent += heading.indent + 1
    if items and not items[0].marker.style and not items[0].leads_in:
        items[0].marker = heading.marker
    return items


def _sentence_heading(item: Item, section: Section, exclusions_follow: bool) -> Heading | None:
    """`Patients will be excluded if:` and `You may be eligible if:`, where the text has no better headings."""
    if item.marker.style or exclusions_follow or not (item.leads_in or item.text.endswith(" if")):
        return None
    lower = item.text.lower()
    if section.kind == "inclusion" and headings.is_boilerplate(lower) and headings.bars(lower):
        return Heading("exclusion")
    return None


def _is_aside(item: Item, heading: Heading, section: Section, below: Item | None, exclusions_follow: bool) -> bool:
    """A list item such as `- Exclusions for MRI: pacemaker` heads only itself; the list goes on after it."""
    if not item.marker.style or heading.kind in (None, section.kind) or not section.items:
        return False
    self_contained = bool(heading.rest) or (below is not None and below.indent > item.indent + 1)
    return self_contained and exclusions_follow == (heading.kind == "exclusion")


def _take_title(section: Section, kind: Kind) -> Cohort | None:
    """A cohort's name on the line above a heading."""
    if not section.items or section.items[-1].marker.style:
        return None
    text = section.items[-1].text
    cohort, is_only_label = cohorts.labelled(text)
    if cohort and is_only_label and (len(section.items) == 1 or section.kind == "exclusion" or text.endswith(":")):
        section.items.pop()
        return cohort
    if cohort and kind == "inclusion" and (len(section.items) == 1 or section.kind == "exclusion"):
        section.items[-1].kind, section.items[-1].cohort = kind, cohort
        return cohort
    stands_out = text.endswith(":") or (len(section.items) > 1 and bool(section.items[-2].marker.style))
    if section.kind == "exclusion" and kind == "inclusion" and stands_out and len(text) < 100 and text[-1] != ".":
        section.items.pop()
        cohort = cohorts.named(text)
        return cohort and replace(cohort, extra=False, companion=True)
    return None


def _opened(heading: Heading, before: Section, title: Cohort | None, in_block: bool) -> Section:
    kind = heading.kind or ("inclusion" if heading.block and in_block and before.items else before.kind)
    cohort = heading.cohort or title
    if not before.items and not cohort and (kind == before.kind):
        return Section(kind, before.cohort, before.restarts)
    restarts = heading.bare and not in_block and (before.kind, heading.kind) == ("exclusion", "inclusion")
    return Section(kind, cohort, restarts)
