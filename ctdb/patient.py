"""A patient: the note, and the facts read from it."""

from dataclasses import dataclass, replace

from ctdb.language.facts import Finding, Interval, Measurement, Sex, Span


@dataclass(frozen=True, slots=True)
class Patient:
    """Offsets in the facts point into `note`. `warnings` say what could not be used, and never quote the note."""

    id: str
    note: str
    age_years: Interval | None = None
    sex: Sex | None = None
    findings: tuple[Finding, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    age_evidence: str | None = None
    sex_evidence: str | None = None
    warnings: tuple[str, ...] = ()
    background: tuple[Span, ...] = ()

    def for_search(self) -> "Patient":
        """Without the `background`, such as a record's routine labs and old colds, which only verdicts need."""
        if not self.background:
            return self
        characters = list(self.note)
        for start, end in self.background:
            characters[start:end] = " " * (end - start)
        note = "".join(characters)
        findings = tuple(each for each in self.findings if not note[each.mention.start].isspace())
        measurements = tuple(each for each in self.measurements if note[slice(*each.evidence)].strip())
        return (
            replace(self, note=note, findings=findings, measurements=measurements, background=())
            if note.strip()
            else self
        )

    def words(self, span: Span) -> str:
        """A part of the note, on one line."""
        return " ".join(self.note[slice(*span)].split())
