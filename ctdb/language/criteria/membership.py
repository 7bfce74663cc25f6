"""Settles which cohort each top-level criterion binds.

A trial is excluded when every cohort has a failing criterion, so each way into the trial needs a label, also a way that
the text leaves unnamed.
"""

from collections import Counter
from dataclasses import replace

from ctdb.language.criteria.cohorts import EVERYONE, PATIENTS
from ctdb.language.criteria.item import Cohort, Item
from ctdb.language.criteria.sections import Section

MAIN = Cohort("Main")
OTHERS = Cohort("Others")
OTHERS_TEXT = "Anyone outside the named cohorts needs to meet only the common criteria"


def name_rounds(sections: list[Section]) -> None:
    """Where inclusion and exclusion headings come round again, each round's exclusions belong to its inclusions."""
    rounds: list[list[Section]] = []
    for section in sections:
        if not rounds or (section.kind, rounds[-1][-1].kind) == ("inclusion", "exclusion"):
            rounds.append([])
        rounds[-1].append(section)
    if len(rounds) < 2:
        return
    for number, (first, *others) in enumerate(rounds, 1):
        if first.restarts and not first.cohort:
            first.cohort = Cohort(f"Group {number}", companion=True)
        if not any(other.cohort for other in others):
            for other in others:
                other.cohort = first.cohort


def inherit(item: Item, cohort: Cohort | None) -> None:
    """A criterion that one cohort's sub-item could fail binds no other cohort."""
    item.cohort = item.cohort or cohort
    if item.cohort is None and (item.kind == "exclusion" or item.logic == "all"):
        inner = next((each.cohort for each in item.walk() if each.cohort not in (None, EVERYONE)), None)
        item.cohort = inner and replace(inner, extra=True)


def complete(items: list[Item]) -> list[Item]:
    """Labels the participants whom the text does not name."""
    if not any(item.cohort for item in items):
        return items
    _spell_alike(items)
    labels = {item.cohort.label for item in items if item.cohort} - {EVERYONE.label}
    unlabelled = [item for item in items if item.cohort is None]
    admitted = Counter(item.cohort and item.cohort.label for item in items if item.kind == "inclusion")
    if labels <= {PATIENTS} or (len(labels) == 1 and set(admitted) == labels and not _has_extras(items)):
        for item in items:
            item.cohort = None
        return items
    own = {each.label: each for item in items if (each := item.cohort) and each.label and not each.extra}
    entered = [cohort for cohort in own.values() if admitted[cohort.label]]
    all_named = len(admitted) > 1 and set(admitted) <= labels
    if all_named or (len(entered) > 1 and not all(cohort.companion for cohort in entered)):
        return items
    if entered and admitted[None] and all(cohort.companion for cohort in entered):
        kinds = {item.kind for item in items if item.cohort in entered}
        for item in unlabelled:
            item.cohort = MAIN if item.kind in kinds else None
        return items
    return [*items, Item(OTHERS_TEXT, kind="inclusion", cohort=OTHERS)]


def _has_extras(items: list[Item]) -> bool:
    return any(item.cohort and item.cohort.extra for item in items)


def _spell_alike(items: list[Item]) -> None:
    """`Healthy Control` under one heading is `Healthy controls` under another."""
    spellings: dict[str, str] = {}
    for item in items:
        if cohort := item.cohort:
            label = spellings.setdefault(cohort.label.lower().removesuffix("s"), cohort.label)
            item.cohort = replace(cohort, label=label)
