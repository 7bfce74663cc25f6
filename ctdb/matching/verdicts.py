"""Asks PostgreSQL for verdicts."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, text

from ctdb.matching.chart import chart
from ctdb.matching.results import Check, CheckedCriterion, Judgment
from ctdb.patient import Patient
from ctdb.store.lookup import find_trial

_TRIALS = text("SELECT * FROM ctdb.trial_verdicts(CAST(:chart AS jsonb), :nct_ids)")
_KEPT = text("SELECT * FROM ctdb.not_excluded(CAST(:chart AS jsonb), :nct_ids)")
_CRITERIA = text("""
    SELECT criteria.nct_id, kind, position, text, verdict, evidence, depth, logic, criteria.cohort
    FROM ctdb.criterion_verdicts(CAST(:chart AS jsonb), :nct_ids) JOIN ctdb.criteria ON id = criterion_id
    ORDER BY position
""")


def judge(connection: Connection, patient: Patient, nct_ids: Sequence[str]) -> dict[str, Judgment]:
    rows = connection.execute(_TRIALS, {"chart": chart(patient), "nct_ids": list(nct_ids)})
    return {row.nct_id: Judgment(*row) for row in rows}


def not_excluded(connection: Connection, patient: Patient, nct_ids: Sequence[str]) -> set[str]:
    return set(connection.scalars(_KEPT, {"chart": chart(patient), "nct_ids": list(nct_ids)}))


def check(connection: Connection, patient: Patient, nct_id: str) -> Check:
    trial = find_trial(connection, nct_id)
    judgment = judge(connection, patient, [trial.nct_id])[trial.nct_id]
    return Check(
        *(patient.id, trial.nct_id, trial.brief_title, trial.overall_status),
        *(judgment.verdict, judgment.reason, judgment.evidence),
        checked_criteria(connection, patient, [trial.nct_id])[trial.nct_id],
    )


def checked_criteria(
    connection: Connection, patient: Patient, nct_ids: Sequence[str]
) -> dict[str, list[CheckedCriterion]]:
    """In one query, since most of its cost is the patient's and not the trial's."""
    found: dict[str, list[CheckedCriterion]] = {nct_id: [] for nct_id in nct_ids}
    for nct_id, *row in connection.execute(_CRITERIA, {"chart": chart(patient), "nct_ids": list(nct_ids)}):
        found[nct_id].append(CheckedCriterion(*row))
    note = patient.words((0, len(patient.note)))
    return {
        nct_id: [replace(each, evidence=sorted(_evidence(own, at), key=note.find)) for at, each in enumerate(own)]
        for nct_id, own in found.items()
    }


def _evidence(criteria: Sequence[CheckedCriterion], place: int) -> list[str]:
    """A group's evidence includes that of the children that share its verdict."""
    group = criteria[place]
    words = list(group.evidence)
    for child in criteria[place + 1 :]:
        if child.depth <= group.depth:
            break
        words += child.evidence if child.verdict == group.verdict else []
    return list(dict.fromkeys(words))
