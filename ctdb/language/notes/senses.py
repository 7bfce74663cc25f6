"""Cues whose sense depends on what kind of thing the mention names, which ConText does not know."""

import re
from collections.abc import Iterable

from ctdb.language.context import Cue
from ctdb.language.context.doubt import ITEM_BREAK
from ctdb.language.context.phrases import any_of
from ctdb.language.facts import Mention, Span
from ctdb.language.notes.series import TREATMENTS

_ASPECT = re.compile(rf"[ -]{any_of('aspect')}", re.I)
_TEST = re.compile(r" test(?:s|ing)?\b", re.I)
_RESULT = re.compile(r"neg|reactive|detect", re.I)
_WORKUP = re.compile(r"evaluat|work|investigat", re.I)  # whoever is evaluated for a cough has one
_OUTCOME = re.compile(any_of("outcome"), re.I)
_REASON = re.compile(r"\b(?:for|of|with|his|her|to)\b", re.I)
_EARLIER = re.compile(r"\b(?:after|following|despite|since|having)\b", re.I)
_COMES_FOR = re.compile(
    r"\b(?:referred|referral|here|presents|presenting|evaluated|evaluation|seen|consulted) for (?:an? )?(?:[\w-]+ )?\Z",
    re.I,
)


def reconsidered(note: str, mention: Mention, cues: Iterable[Cue], patient: Span | None) -> list[Cue]:
    """`patient` spans the words that introduce the patient, who may be called a mother or a son."""
    kept = []
    for cue in cues:
        if cue.category == "family" and patient and cue.start < patient[1] and patient[0] < cue.end:
            continue
        if cue.category == "hypothetical" and _is_outside_plan(note, mention, cue):
            continue
        if cue.category == "uncertain" and mention.category == "symptom" and _WORKUP.match(note, cue.start):
            continue
        is_doubtful = cue.category == "negated" and _denies_aspect(note, mention, cue)
        kept.append(Cue("uncertain", cue.start, cue.end) if is_doubtful else cue)
    if mention.category == "procedure" and (
        visit := _COMES_FOR.search(note, max(0, mention.start - 50), mention.start)
    ):
        kept.append(Cue("hypothetical", *visit.span()))
    return kept


def _denies_aspect(note: str, mention: Mention, cue: Cue) -> bool:
    """Neither "no cancer recurrence" nor "no HIV test" denies the disease."""
    if mention.category in TREATMENTS or _RESULT.search(note, cue.start, cue.end):
        return False
    return bool(_ASPECT.match(note, mention.end) or _TEST.match(note, mention.end))


def _is_outside_plan(note: str, mention: Mention, cue: Cue) -> bool:
    """In "will start radiation for lung cancer after surgery" only the radiation is a plan."""
    if _OUTCOME.search(note, cue.start, cue.end):
        return False
    if cue.start >= mention.end:
        return False
    item = ITEM_BREAK.split(note[cue.end : mention.start])[-1]
    if mention.category in TREATMENTS:
        return bool(_EARLIER.search(item))
    return bool(_REASON.search(item) or _EARLIER.search(item) or _ASPECT.match(note, mention.end))
