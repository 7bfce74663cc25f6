"""Where in a note a word stands, and what leads up to it."""

import csv
import re
from bisect import bisect_right
from collections import defaultdict
from functools import cache
from pathlib import Path

from ctdb.language.context.sentences import sentences
from ctdb.language.facts import Finding
from ctdb.language.notes.sections import find_sections, section_at
from ctdb.patient import Patient

_BACKGROUND = ("past history", "medications", "past medications", "social history", "family history", "allergies")
_CUE_REACH = 70
_LONGEST_HEADLINE = 40


@cache
def _cues() -> dict[str, re.Pattern[str]]:
    lines = Path(__file__).with_name("cues.tsv").read_text(encoding="utf-8").splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    return {row["cue"]: re.compile(rf"\b(?:{row['words']})", re.IGNORECASE) for row in rows}


def is_denied(finding: Finding) -> bool:
    """Whether the note says that it is absent, or someone else's."""
    return finding.context.negated or (finding.context.family and not finding.context.personal)


class Layout:
    """`stated` holds the findings that are not denied, by concept, in the note's order."""

    def __init__(self, patient: Patient) -> None:
        self.patient = patient
        self._sections = find_sections(patient.note)
        self._ends = [end for _, end in sentences(patient.note)]
        self._cue_ends = {name: [each.end() for each in cue.finditer(patient.note)] for name, cue in _cues().items()}
        self.stated: dict[str, list[Finding]] = defaultdict(list)
        for finding in patient.findings:
            if not is_denied(finding):
                self.stated[finding.mention.concept_id].append(finding)
        self.stated = dict(self.stated)
        conditions = (id for id, found in self.stated.items() if found[0].mention.category == "condition")
        self.first_condition = next(conditions, None)

    def in_first_sentence(self, offset: int) -> bool:
        return offset < self._ends[0]

    def in_headline(self, offset: int) -> bool:
        """A form or a short query opens with little but the disease."""
        return offset < self._ends[0] <= _LONGEST_HEADLINE

    def in_background(self, offset: int) -> bool:
        section = section_at(self._sections, offset)
        return section is not None and section.name in _BACKGROUND

    def follows(self, cue: str, offset: int) -> bool:
        ends = self._cue_ends[cue]
        before = bisect_right(ends, offset)
        if not before or offset - ends[before - 1] > _CUE_REACH:
            return False
        return bisect_right(self._ends, ends[before - 1]) == bisect_right(self._ends, offset)
