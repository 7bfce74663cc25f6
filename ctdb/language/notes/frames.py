"""Wording that bears on one kind of thing only: "needs" makes a plan of an operation, but not of its reason."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from ctdb.language.context import Cue
from ctdb.language.context.phrases import Phrases
from ctdb.language.data import table
from ctdb.language.facts import Mention, Span
from ctdb.language.notes.series import DOSE, MODIFIERS, TREATMENTS, Series
from ctdb.language.notes.timing import Timing
from ctdb.language.traits import CANCER, METASTASIS, has_trait, is_a


def _is_illness(mention: Mention) -> bool:
    return mention.category not in (*TREATMENTS, "test")


def _passes(mention: Mention) -> bool:
    is_cancer = is_a(mention.concept_id, CANCER) or is_a(mention.concept_id, METASTASIS)
    return has_trait(mention.concept_id, "passing") and not is_cancer


_KINDS: dict[str, Callable[[Mention], bool]] = {
    "any": lambda mention: mention.category != "test",
    "treatment": lambda mention: mention.category in TREATMENTS,
    "procedure": lambda mention: mention.category == "procedure",
    "illness": _is_illness,
    "condition": lambda mention: mention.category == "condition",
    "passing": _passes,
}
_BEFORE_OBJECT = re.compile(rf"[ :]{{1,3}}{MODIFIERS}", re.I)
_AUXILIARY = r"(?:which|that|is|are|was|were|has|have|had|been|being|be|now|still|also|currently)"
_AFTER_SUBJECT = re.compile(rf"{DOSE.pattern}(?:[ ,:(-]{{1,3}}{_AUXILIARY}\b){{0,4}}[ ,:(-]{{1,3}}", re.I)
_BEFORE_HEAD = re.compile(r"[ -]")
_NEW_CLAUSE = re.compile(
    r"\b(?:but|however|who|s?he|patient|presents?|presented|continues?|takes|and (?:has|had|is|was))\b", re.I
)
_NEW_ITEM = re.compile(r"[,(]|\b(?:and|but)\b", re.I)
_NEAR = 60


@dataclass(frozen=True, slots=True)
class _Frame:
    says: str
    kind: str
    reach: str


@cache
def _phrases(reach: str) -> Phrases[_Frame]:
    rows = (row for row in table("note_frames") if row["reach"] == reach)
    return Phrases((row["phrase"], _Frame(row["says"], row["of"], reach)) for row in rows)


class Frames:
    """The frames of one sentence. note_frames.tsv explains them."""

    def __init__(self, note: str, sentence: Span, series: dict[Mention, Series]) -> None:
        self._note, self._series = note, series
        self._found = [
            (frame, start, end)
            for reach in ("next", "rest", "head", "previous", "earlier", "sentence")
            for start, end, frames in _phrases(reach).find(note, *sentence)
            if not any(each.start <= start and end <= each.end for each in series)
            for frame in frames
        ]

    def cues(self, mention: Mention, timing: Timing, is_past: bool) -> list[Cue]:
        """The nearest of each category, which is a field of `Context`, or "ended"."""
        found = [
            Cue(frame.says, start, end)
            for frame, start, end in self._found
            if _KINDS[frame.kind](mention) and self._reaches(frame, start, end, mention, timing, is_past)
        ]
        found.sort(key=lambda cue: -abs(cue.start - mention.start))
        return list({cue.category: cue for cue in found}.values())

    def _reaches(self, frame: _Frame, start: int, end: int, mention: Mention, timing: Timing, is_past: bool) -> bool:
        note, series = self._note, self._series[mention]
        match frame.reach:
            case "next":
                return any(
                    0 < each.start - end < _NEAR and _BEFORE_OBJECT.fullmatch(note, end, each.start)
                    for each in (series.first, mention)
                )
            case "rest":
                return end <= mention.start and not _NEW_CLAUSE.search(note, end, mention.start)
            case "head":
                return bool(_BEFORE_HEAD.fullmatch(note, mention.end, start))
            case "previous":
                return any(_AFTER_SUBJECT.fullmatch(note, each.end, start) for each in (mention, series.last))
            case "earlier":
                if not 0 < start - mention.end < _NEAR or _NEW_ITEM.search(note, mention.end, start):
                    return False
                return not any(mention.end <= each.start < start and _is_illness(each) for each in self._series)
        if timing.verb:  # "had surgery and will start chemotherapy"
            return timing.verb[1] <= start < mention.start
        return not (is_past or timing.current or timing.ended or timing.is_past)
