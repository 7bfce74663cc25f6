"""Removes from an outline what says nothing of the patient, and moves what its labels say onto the criteria."""

import re
from dataclasses import replace

from ctdb.language.criteria import cohorts, headings
from ctdb.language.criteria.item import Item
from ctdb.language.criteria.logic import offers_choice
from ctdb.language.criteria.outline import is_filler
from ctdb.language.criteria.tables import cues, label_role, words
from ctdb.language.facts import Kind

_ALL_NEEDED = cues("each", "several")
_BARE_VALUE = re.compile(
    r"(?:[<>=≤≥]+ ?|at least |(?:no )?(?:more|less|greater) than )\d\S*(?: \S+){0,2}|\d[^a-z]*", re.I
)
_WORD = re.compile(r"[^\W_]+")
_NOT_A_GROUP = words("plain", "topic") - {"disease", "a", "of", "and", "or", "non", "for", "patients", "with"} | {
    *("adequate", "acceptable", "function", "allowed", "required", "recommended", "note", "notes", "status", "values"),
    *("female", "females", "male", "males", "women", "men", "contraception", "consent", "treatment", "age"),
}


def tidy(items: list[Item], kind: Kind, top: bool = True) -> list[Item]:
    result: list[Item] = []
    for item in items:
        kept = _tidied(item, kind, top)
        if kept and kept[0] is not item:
            kept[0].link = item.link
        result += kept
    return result


def _tidied(item: Item, kind: Kind, top: bool) -> list[Item]:
    lower = item.text.lower()
    if not item.children:
        if is_filler(lower) or label_role(lower) or (item.leads_in and headings.is_boilerplate(lower)):
            return []
        if top and kind == "inclusion" and lower.rstrip(".").endswith(("excluded", "ineligible", "not eligible")):
            item.kind = "exclusion" if headings.bars(lower) and not headings.forbids(lower[:-13]) else item.kind
        return [item]
    is_label = bool(item.cohort) and cohorts.labelled(item.text)[1]
    is_boilerplate = headings.is_boilerplate(lower)
    # Where a list's end is a guess, turning it into exclusions could turn requirements too.
    is_bounded = not item.is_flat or len(item.children) == 1
    if top and kind == "inclusion" and is_bounded:
        turned = item.leads_in and (headings.bars(lower) or (is_boilerplate and headings.forbids(lower)))
        item.kind = "exclusion" if turned else item.kind
    kind = item.kind or kind
    if kind == "inclusion":
        is_idle = (
            is_boilerplate and not offers_choice(lower) and not headings.forbids(lower) and not headings.bars(lower)
        )
    else:
        is_idle = is_boilerplate and not _ALL_NEEDED.search(lower) and not _makes_exception(lower)
    has_rival = item.link == "or" or any(child.link == "or" for child in item.children[:1])
    dissolves = top and (is_label or is_idle) and not has_rival
    item.children = tidy(item.children, kind, top=dissolves)
    if dissolves:
        for child in item.children:
            child.kind, child.cohort = child.kind or item.kind, child.cohort or item.cohort
        return item.children
    return _with_label(item)


def _makes_exception(lower: str) -> bool:
    """`Patients are eligible if:` under exclusion."""
    admits = re.search(r"\b(?:eligible|included|enrol\w*|participate|not (?:be )?exclu\w+)\b", lower)
    return bool(admits) and not headings.bars(lower) and not re.search(r"\b(?:none|not (?:have|meet))\b", lower)


def _with_label(item: Item) -> list[Item]:
    """`18 and over` under `Age:` becomes `Age: 18 and over`."""
    role = label_role(item.text)
    if not item.children:
        return [] if role else [item]
    is_field = role == "field" or (
        item.text.count(" ") < 4
        and item.text.endswith(":")
        and all(_BARE_VALUE.fullmatch(child.text) for child in item.children)
    )
    if not is_field:
        return [item]
    label = item.text.rstrip(": ")
    for child in item.children:
        if label.lower() not in child.text.lower().split():
            child.text = f"{label}: {child.text}"
    return [replace(item.children[0], kind=item.kind, cohort=item.cohort)] if len(item.children) == 1 else [item]


def name_rival_groups(items: list[Item]) -> None:
    """Several short titles with lists of their own, such as `Melanoma:` and `Sarcoma:`, are cohorts."""
    titles = [
        item
        for item in items
        if item.children
        and not (item.cohort or item.kind or label_role(item.text))
        and (item.text.endswith(":") or not item.marker.style)
        and len(tokens := _WORD.findall(item.text.lower())) <= 7
        and _NOT_A_GROUP.isdisjoint(tokens)
    ]
    if len(titles) + any(item.cohort for item in items) > 1:
        for item in titles:
            item.cohort = cohorts.named(f"{item.text} only")
