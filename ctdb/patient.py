"""A patient: the note, and the facts read from it."""

from dataclasses import dataclass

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

    def words(self, span: Span) -> str:
        """A part of the note, on one line."""
        return " ".join(self.note[slice(*span)].split())
