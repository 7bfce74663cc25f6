"""A note cut into plain and marked pieces."""

from collections.abc import Iterator
from dataclasses import dataclass

from ctdb.language.facts import Finding
from ctdb.language.quantities import VARIABLES
from ctdb.language.vocabulary import concept
from ctdb.patient import Patient


@dataclass(frozen=True, slots=True)
class Piece:
    """`kind` is present, past, absent, family, possible, allergy or value; empty for plain text."""

    text: str
    kind: str = ""
    name: str = ""


def _kind(finding: Finding) -> str:
    context = finding.context
    kinds = {
        "family": context.family,
        "absent": context.negated,
        "allergy": "allergy" in finding.qualifiers,
        "possible": context.uncertain or context.hypothetical,
        "past": finding.ended,
    }
    return next((kind for kind, holds in kinds.items() if holds), "present")


def pieces(patient: Patient) -> Iterator[Piece]:
    """They add up to the note. Of marks that overlap, the earlier and then the longer one stays."""
    marks = [
        *(
            (each.mention.start, each.mention.end, _kind(each), concept(each.mention.concept_id).name)
            for each in patient.findings
        ),
        *((*each.evidence, "value", VARIABLES[each.variable].label) for each in patient.measurements),
    ]
    done = 0
    for start, end, kind, name in sorted(marks, key=lambda mark: (mark[0], -mark[1])):
        if done <= start < end:
            yield Piece(patient.note[done:start])
            yield Piece(patient.note[start:end], kind, name)
            done = end
    yield Piece(patient.note[done:])
