"""Splits eligibility text into single criteria, with their nesting, logic and cohorts.

The steps, a module each: layout (lines to items), run_on (items that share a line), headings and sections, outline
(nesting), tidy (labels and filler), logic, membership (cohorts).
"""

from ctdb.errors import CtdbError
from ctdb.language.criteria import logic, membership
from ctdb.language.criteria.item import MAX_DEPTH, Item
from ctdb.language.criteria.markup import unescape, without_emphasis
from ctdb.language.criteria.outline import outline
from ctdb.language.criteria.sections import Section, sections
from ctdb.language.criteria.tidy import name_rival_groups, tidy
from ctdb.language.facts import Criterion, Kind
from ctdb.language.text import clean

MAX_CRITERIA = 2000


def split(eligibility: str) -> list[Criterion]:
    """The criteria in reading order. A parent comes before its children, which share its kind and cohort."""
    text = without_emphasis(unescape(clean(eligibility)))
    found = sections(text)
    _check_count(sum(len(section.items) for section in found))
    membership.name_rounds(found)
    items = [item for section in found for item in _top_level(section)]
    if not items:
        # Such as "No eligibility criteria", which is worth showing when it is all that there is.
        return [Criterion("inclusion", 1, " ".join(text.split()))] if any(map(str.isalnum, text)) else []
    criteria: list[Criterion] = []
    for item in membership.complete(items):
        cohort = item.cohort.label or None if item.cohort else None
        _number(item, item.kind or "inclusion", cohort, None, 1, criteria)
    _check_count(len(criteria))
    return criteria


def _check_count(count: int) -> None:
    if count > MAX_CRITERIA:
        raise CtdbError(f"the trial has more than {MAX_CRITERIA:,} criteria")


def _top_level(section: Section) -> list[Item]:
    items = tidy(outline(section.items), section.kind)
    if section.kind == "inclusion" and not section.cohort:
        name_rival_groups(items)
    for item in items:
        item.kind = item.kind or section.kind
        logic.settle(item, item.kind)
    items = logic.grouped(items, "any" if section.kind == "inclusion" else "all")
    for item in items:
        item.kind = item.kind or item.children[0].kind
        membership.inherit(item, section.cohort)
    return items


def _number(item: Item, kind: Kind, cohort: str | None, parent: int | None, depth: int, out: list[Criterion]) -> None:
    position = len(out) + 1
    if depth == MAX_DEPTH or not item.children:
        text = " ".join(each.text for each in item.walk())
        out.append(Criterion(kind, position, text.rstrip(",; ") or text, parent, "all", cohort))
        return
    out.append(Criterion(kind, position, item.text, parent, item.logic or "any", cohort))
    for child in item.children:
        _number(child, kind, cohort, position, depth + 1, out)
