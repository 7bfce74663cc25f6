"""Says how many of a list's items must apply, and groups items that OR or AND joins."""

import re

from ctdb.language.criteria.item import Item
from ctdb.language.criteria.tables import cues, label_role
from ctdb.language.facts import Kind, Logic

_ONE = cues("one")
_SEVERAL = cues("several")
_EACH = cues("each")
_TESTS = cues("tests")
_ALTERNATIVE_TESTS = re.compile(r"\b(?:renal|kidney|cardiac|pulmonary|either|or)\b")
_OTHER_ORGANS = re.compile(r"\b(?:organ|marrow|hepatic|liver|hematolog\w+|laboratory)\b")
# "Tumors including: A, B, and C" needs only one.
_ENUMERATES = re.compile(r"\b(?:one|any|either|includ\w+|such as|following|eligible|types?)\b")
_GROUP_TEXT: dict[Logic, str] = {"any": "One of the following", "all": "All of the following"}


def offers_choice(lower: str) -> bool:
    return bool(_ONE.search(lower) or _SEVERAL.search(lower))


def settle(item: Item, kind: Kind) -> None:
    """Sets the logic of an item and of everything under it."""
    if not item.children:
        return
    for child in item.children:
        settle(child, kind)
    item.logic = item.logic or (_inclusion_logic(item) if kind == "inclusion" else _exclusion_logic(item))
    if item.logic == "all":
        item.children = grouped(item.children, "any")
    elif kind == "exclusion":
        item.children = grouped(item.children, "all")
    if len(item.children) == 1 and (only := item.children[0]).text in _GROUP_TEXT.values() and only.children:
        item.logic, item.children = only.logic, only.children


def _inclusion_logic(item: Item) -> Logic:
    lower = item.text.lower()
    if offers_choice(lower) or any(child.cohort for child in item.children):
        return "any"
    if _EACH.search(lower) or label_role(lower) == "category":
        return "all"
    # Kidney, heart and lung function are often shown by any one of several tests.
    if _TESTS.search(lower) and item.leads_in and (_OTHER_ORGANS.search(lower) or not _ALTERNATIVE_TESTS.search(lower)):
        return "all"
    return "all" if _joined_by_and(item.children) and not _ENUMERATES.search(lower) else "any"


def _exclusion_logic(item: Item) -> Logic:
    lower = item.text.lower()
    if _SEVERAL.search(lower) or _EACH.search(lower):
        return "all"
    return "all" if _joined_by_and(item.children) and not _ONE.search(lower) else "any"


def _joined_by_and(items: list[Item]) -> bool:
    links = {item.link.lower() for item in items[1:]}
    return "and" in links and "or" not in links


def grouped(items: list[Item], logic: Logic) -> list[Item]:
    """Puts each run of items joined by OR (`any`) or by AND (`all`) under a parent of its own."""
    if not any(item.link for item in items):
        return items
    runs: list[list[Item]] = []
    for item in items:
        if runs and _joins(runs[-1], item, logic):
            if logic == "any" and len(runs[-1]) == 1:
                _reach_back(runs, item)
            runs[-1].append(item)
        else:
            runs.append([item])
    result = []
    for run in runs:
        if len(run) > 1 and (logic == "all" or any(item.link == "or" for item in run[1:])):
            cohort = next((item.cohort for item in run if item.cohort), None)
            result.append(Item(_GROUP_TEXT[logic], children=run, logic=logic, cohort=cohort, link=run[0].link))
        else:
            result += run
    return result


def _joins(run: list[Item], item: Item, logic: Logic) -> bool:
    last = run[-1]
    if last.kind != item.kind:
        return False
    if logic == "all":
        # In "A; B; and C" the word only ends the list.
        return item.link == "AND" or (item.link == "and" and not last.text.endswith((",", ";", ".")))
    # In "A AND B OR C AND D" no single item is required, nor is one in a numbered list that starts again after OR.
    restarted = item.marker.ordinal > 1 and any(each.link == "or" and each.marker.ordinal == 1 for each in run[-26:])
    return item.link in ("or", "AND") or restarted


def _reach_back(runs: list[list[Item]], item: Item) -> None:
    """The OR of `A, B, or C` also covers A."""
    if item.link != "or":
        return
    run = runs[-1]
    comma = run[0].text[-1:]
    while len(runs) > 1 and runs[-2][-1].kind == item.kind:
        earlier = runs[-2][-1]
        in_series = comma in (",", ";") and earlier.text.endswith(comma)
        if not in_series and not (item.marker.ordinal == 1 and run[0].marker.ordinal > 1):
            break
        run[:0] = runs.pop(-2)
