"""Facts that came without prose get a line of text each, for their offsets to point into.

The text is what the search and the reports see. Facts are never read back from it.
"""

from dataclasses import dataclass, replace

from ctdb.language.facts import Finding, Interval, Measurement, Sex, Span
from ctdb.language.text import clean
from ctdb.patient import Patient

NOWHERE = (0, 0)


@dataclass(frozen=True, slots=True)
class Line:
    """`before + label + after`. The findings' mentions point into `label`, and no fact has its evidence yet.

    Only the label is searched for, and only if `is_searched`.
    """

    before: str
    label: str = ""
    after: str = ""
    findings: tuple[Finding, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    age_years: Interval | None = None
    sex: Sex | None = None
    is_searched: bool = True


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def with_lines(patient: Patient, lines: list[Line]) -> Patient:
    """Appends the lines to the note, and their facts to the patient's."""
    texts = [patient.note, ""] if patient.note and lines else [patient.note] if patient.note else []
    findings, measurements = list(patient.findings), list(patient.measurements)
    start = sum(len(text) + 1 for text in texts)
    background = list(patient.background)
    for line in lines:
        text = line.before + line.label + line.after
        span = (start, start + len(text))
        label = start + len(line.before)
        rest = label + len(line.label) if line.is_searched else label
        background += [(start, label), (rest, span[1])] if rest > label else [span]
        findings += (_placed(each, label, span) for each in line.findings)
        measurements += (replace(each, evidence=span) for each in line.measurements)
        if line.age_years:
            patient = replace(patient, age_years=line.age_years, age_evidence=text)
        if line.sex:
            patient = replace(patient, sex=line.sex, sex_evidence=text)
        texts.append(text)
        start += len(text) + 1
    note, spans = "\n".join(texts), tuple((low, high) for low, high in background if low < high)
    return replace(patient, note=note, findings=tuple(findings), measurements=tuple(measurements), background=spans)


def _placed(finding: Finding, shift: int, evidence: Span) -> Finding:
    mention = finding.mention
    moved = replace(mention, start=mention.start + shift, end=mention.end + shift)
    return replace(finding, mention=moved, evidence=evidence)
