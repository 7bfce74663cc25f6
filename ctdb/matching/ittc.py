"""The five runs of the ITTC system (TREC 2021 Clinical Trials). They differ in what stands for the patient."""

from collections.abc import Iterable

from sqlalchemy import Connection, TextClause, text

from ctdb.language.facts import Finding
from ctdb.matching.options import Options
from ctdb.matching.results import Hit
from ctdb.patient import Patient
from ctdb.store import marks

_SCAN = text("SELECT * FROM ctdb_internal.scan(:index, :words, :marks, :top, :statuses, CAST(:filters AS jsonb))")
_DIFFERENCE = text(
    "SELECT * FROM ctdb.inclusion_minus_exclusion(:words, :depth, :top, :statuses, CAST(:filters AS jsonb))"
)


def rank(connection: Connection, patient: Patient, options: Options) -> list[Hit]:
    patient = patient.for_search()
    findings = patient.findings
    affirmed = [each for each in findings if not each.context.negated]
    entities = [marks.entity_mark(each.mention.concept_id, each.context.negated) for each in findings]
    queries: dict[str, tuple[TextClause, dict[str, object]]] = {
        "ittc1": (_SCAN, {"index": "entities", "words": "", "marks": entities}),
        "ittc2": (_SCAN, {"index": "combined", "words": _words(affirmed), "marks": entities + _metadata(patient)}),
        "ittc3": (_DIFFERENCE, {"words": patient.note}),
        "ittc4": (_DIFFERENCE, {"words": _words(findings)}),
        "ittc5": (_DIFFERENCE, {"words": _words(affirmed)}),
    }
    statement, query = queries[options.run]
    limits = {"top": options.top, "statuses": options.status_list, "depth": options.exclusion_depth}
    return [Hit(*row) for row in connection.execute(statement, {**query, **limits, "filters": options.filters})]


def _words(findings: Iterable[Finding]) -> str:
    return " ".join(each.mention.text for each in findings)


def _metadata(patient: Patient) -> list[str]:
    return [
        *(marks.age_marks(patient.age_years) if patient.age_years else ()),
        *(marks.sex_marks(patient.sex) if patient.sex else ()),
        *(mark for each in patient.measurements for mark in marks.measurement_marks(each)),
    ]
