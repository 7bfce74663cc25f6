"""Most pregnancies that a note names are over."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from ctdb.language.facts import Finding, Span
from ctdb.language.traits import is_kind

_THIS_ONE = re.compile(r"\b(?:this|current|present|ongoing|currently|now) (?:\w+ )?\Z", re.I)
_ANOTHER = re.compile(
    r"\b(?:last|previous|prior|earlier|past|during|after|before|since|following|from|when|while|had|until)"
    r" (?:(?!(?:is|and|now)\b)[\w-]+ ){0,3}\Z",
    re.I,
)
_OVER = re.compile(r"\b(?:born|delivered|gave birth|post-?partum|miscarried|terminated|ended)\b", re.I)
_UNDER_WAY = re.compile(
    r"\bweeks?'? (?:of )?(?:gestation|pregnan)|\dw\dd|\btrimester\b|\bviable\b|\bintrauterine\b", re.I
)
_WITHIN = re.compile(r" (?:only )?(?:during|in|with) (?:[\w-]+ ){0,3}", re.I)
_COMPLICATED = re.compile(r"(?:[^.;]{0,30}\b(?:complicated by|c/b)|:) [^.;]{0,60}", re.I)
_WAS = re.compile(r" (?:was|were)\b", re.I)
_BORN = re.compile(r"\bborn\b", re.I)
# "G2P1 at [24w3d]", "a woman at [11 weeks gestation]"
_GESTATION = re.compile(
    r"\b(?:(?P<parity>G\d\d? ?P\d{1,4}(?: ?A\d)?|primigravida)|woman|female|she is|presents),? "
    r"(?:now |currently )?(?:at|@) "
    r"(?P<weeks>[1-4]?\d(?:[ -]?weeks?'? (?:of )?gestation|w\dd|(?(parity) ?(?:w|wks?|weeks)|(?!))))\b",
    re.I,
)


def _is_pregnancy(finding: Finding) -> bool:
    return finding.is_had and is_kind(finding.mention.concept_id, "pregnancy")


def find_gestations(note: str) -> Iterator[tuple[int, int, str]]:
    return ((*found.span("weeks"), "pregnancy") for found in _GESTATION.finditer(note))


def with_pregnancies_timed(note: str, sentence: Span, findings: list[Finding]) -> list[Finding]:
    """Of one sentence. What came with a past pregnancy, such as hypertension, went with it."""
    states = {each.mention: _state(note, sentence, each) for each in findings if _is_pregnancy(each)}
    over = [mention for mention, state in states.items() if state == "over"]

    def timed(finding: Finding) -> Finding:
        own = finding.mention
        ended = finding.is_had and any(
            _WITHIN.fullmatch(note, own.end, each.start) or _COMPLICATED.fullmatch(note, each.end, own.start)
            for each in over
        )
        if not ended and states.get(own, "under way") == "under way":
            return finding
        context = replace(finding.context, historical=True, family=bool(_BORN.search(note, sentence[0], own.start)))
        return replace(finding, context=context, current=False, ended=ended or finding.ended)

    return list(map(timed, findings)) if states else findings


def _state(note: str, sentence: Span, finding: Finding) -> Literal["under way", "over", "open"]:
    mention, word = finding.mention, finding.mention.text.lower()
    before = note[max(sentence[0], mention.start - 60) : mention.start]
    if _THIS_ONE.search(before):
        return "under way"
    is_adjective = word.endswith(("pregnant", "gravid"))
    if word.endswith("ies") or _ANOTHER.search(before) or (not is_adjective and _OVER.search(note, *sentence)):
        return "over"
    if is_adjective or word[0].isdigit() or finding.current or _UNDER_WAY.search(note, *sentence):
        return "under way"
    return "over" if _WAS.match(note, mention.end) or finding.context.historical else "open"
