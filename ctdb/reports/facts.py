"""What was read from a note."""

from typing import TextIO

from ctdb.language.quantities import VARIABLES
from ctdb.language.vocabulary import concept
from ctdb.patient import Patient
from ctdb.patients.saved import as_json
from ctdb.patients.wording import age_words, context_words, value_words
from ctdb.reports import terminal
from ctdb.reports.safe import json_line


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
    print(json_line(as_json(patient)), file=out)
