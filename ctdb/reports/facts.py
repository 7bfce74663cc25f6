"""What was read from a note."""

from dataclasses import asdict
from typing import Any, TextIO

from ctdb.language.facts import DAYS_IN, Finding, Interval, Measurement
from ctdb.language.quantities import VARIABLES
from ctdb.language.vocabulary import concept
from ctdb.patient import Patient
from ctdb.reports import terminal
from ctdb.reports.safe import json_line, printable


def describe_person(patient: Patient) -> str:
    return f"{_age(patient.age_years)}, {patient.sex.lower() if patient.sex else 'sex not stated'}"


def _age(years: Interval | None) -> str:
    if years is None:
        return "age not stated"
    if years.low is not None and years.high is not None:
        for unit, days in DAYS_IN.items():
            per_year = float(DAYS_IN["year"] / days)
            count = years.low * per_year
            if abs((years.high - years.low) * per_year - 1) < 0.01 and abs(count - round(count)) < 0.01:
                return f"{round(count)} {unit}{'' if round(count) == 1 else 's'}"
    return f"{_interval(years)} years"


def _interval(values: Interval) -> str:
    low, high = (None if bound is None else f"{round(bound, 3):g}" for bound in (values.low, values.high))
    if low and high:
        return low if low == high else f"{low} to {'' if values.high_inclusive else 'under '}{high}"
    return f"{'≥' if values.low_inclusive else '>'} {low}" if low else f"{'≤' if values.high_inclusive else '<'} {high}"


def _reading(finding: Finding) -> str:
    flags = {**asdict(finding.context), "current": finding.current, "ended": finding.ended}
    words = [name for name, is_set in flags.items() if is_set] + sorted(finding.qualifiers)
    if finding.days_ago and not finding.current:
        words.append(f"{_interval(finding.days_ago)} days ago")
    return ", ".join(words)


def _value(measurement: Measurement) -> str:
    unit = f"x {measurement.relative_to.upper()}" if measurement.relative_to else VARIABLES[measurement.variable].unit
    return f"{_interval(measurement.value)} {unit or ''}"


def write_table(out: TextIO, patient: Patient) -> None:
    console = terminal.console(out)
    console.print(terminal.cell(f"{patient.id}: {describe_person(patient)}", "bold"))
    findings = [
        (concept(each.mention.concept_id).name, each.mention.category, _reading(each), patient.words(each.evidence))
        for each in patient.findings
    ]
    values = [
        (VARIABLES[each.variable].label, _value(each), patient.words(each.evidence)) for each in patient.measurements
    ]
    for headers, rows in (
        (["Finding", "Category", "Context", "Note"], findings),
        (["Measurement", "Value", "Note"], values),
    ):
        if rows:
            console.print(terminal.table(headers, rows), "")


def write_json(out: TextIO, patient: Patient) -> None:
    findings: list[dict[str, Any]] = [
        {
            **asdict(each.mention),
            "name": concept(each.mention.concept_id).name,
            **asdict(each.context),
            **{name: getattr(each, name) for name in ("current", "ended", "days_ago", "qualifiers", "section")},
            "evidence": patient.words(each.evidence),
        }
        for each in patient.findings
    ]
    measurements = [
        {**asdict(each), "unit": VARIABLES[each.variable].unit or None, "evidence": patient.words(each.evidence)}
        for each in patient.measurements
    ]
    person = {"patient": printable(patient.id), "age_years": patient.age_years, "sex": patient.sex}
    print(json_line({**person, "findings": findings, "measurements": measurements}), file=out)
