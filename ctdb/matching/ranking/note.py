"""Where in a note a word stands, and what leads up to it."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cache

from ctdb.language.context.sentences import sentences
from ctdb.language.data import table
from ctdb.language.facts import Finding
from ctdb.language.notes.sections import find_sections, section_at
from ctdb.matching.ranking.values import implied_words
from ctdb.patient import Patient

_BACKGROUND = ("past history", "medications", "past medications", "social history", "family history", "allergies")
_CUE_REACH = 70
_LONGEST_HEADLINE = 40


@cache
def _cues() -> dict[str, re.Pattern[str]]:
    return {row["cue"]: re.compile(rf"\b(?:{row['words']})", re.IGNORECASE) for row in table("search_cues")}


def is_denied(finding: Finding) -> bool:
    """Whether the note says that it is absent, or someone else's."""
    return finding.context.negated or (finding.context.family and not finding.context.personal)


class Layout:
    """`stated` holds the findings that are not denied, by concept, in the note's order."""

    def __init__(self, patient: Patient) -> None:
        self.patient = patient
        self._sections = find_sections(patient.note)
        self._ends = [end for _, end in sentences(patient.note)]
        # A form or a short query opens with little but the disease.
        self.headline = patient.note[: self._ends[0]] if self._ends[0] <= _LONGEST_HEADLINE else ""
        self._cue_ends = {name: [each.end() for each in cue.finditer(patient.note)] for name, cue in _cues().items()}
        self.stated: dict[str, list[Finding]] = defaultdict(list)
        for finding in patient.findings:
            if not is_denied(finding):
                self.stated[finding.mention.concept_id].append(finding)
        self.stated = dict(self.stated)
        conditions = (id for id, found in self.stated.items() if found[0].mention.category == "condition")
        self.first_condition = next(conditions, None)
        self.implied = implied_words(patient)
        if young := _cues()["childhood"].search(self.headline):
            self.implied[young.start()] = "children, childhood, pediatric"
        denied = [each.mention for each in patient.findings if is_denied(each)]
        self._denied = {offset for each in denied for offset in range(each.start, each.end)}
        self._measured = {offset for each in patient.measurements for offset in range(*each.evidence)}

    def is_affirmed(self, offset: int) -> bool:
        return offset not in self._denied and not self.follows("denial", offset)

    def in_measurement(self, offset: int) -> bool:
        return offset in self._measured

    def in_first_sentence(self, offset: int) -> bool:
        return offset < self._ends[0]

    def in_headline(self, offset: int) -> bool:
        return offset < len(self.headline)

    def in_background(self, offset: int) -> bool:
        section = section_at(self._sections, offset)
        return section is not None and section.name in _BACKGROUND

    def follows(self, cue: str, offset: int) -> bool:
        ends = self._cue_ends[cue]
        before = bisect_right(ends, offset)
        if not before or offset - ends[before - 1] > _CUE_REACH:
            return False
        return bisect_right(self._ends, ends[before - 1]) == bisect_right(self._ends, offset)
