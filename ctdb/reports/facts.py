"""What was read from a note."""

from dataclasses import asdict
from typing import Any, TextIO

from ctdb.language.quantities import VARIABLES
from ctdb.language.vocabulary import concept
from ctdb.patient import Patient
from ctdb.patients.wording import age_words, context_words, value_words
from ctdb.reports import terminal
from ctdb.reports.safe import json_line, printable


def describe_person(patient: Patient) -> str:
    age = age_words(patient.age_years) if patient.age_years else "age not stated"
    return f"{age}, {patient.sex.lower() if patient.sex else 'sex not stated'}"


def write_table(out: TextIO, patient: Patient) -> None:
    console = terminal.console(out)
    console.print(terminal.cell(f"{patient.id}: {describe_person(patient)}", "bold"))
    findings = [
        (
            concept(each.mention.concept_id).name,
            each.mention.category,
            context_words(each),
            patient.words(each.evidence),
        )
        for each in patient.findings
    ]
    values = [
        (VARIABLES[each.variable].label, value_words(each), patient.words(each.evidence))
        for each in patient.measurements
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
