"""What is shown beside a ranking: each trial's verdict, site and contact, and what to find out next."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, text

from ctdb.language.traits import is_kind
from ctdb.matching import verdicts
from ctdb.matching.chart import chart
from ctdb.matching.options import Options
from ctdb.matching.results import Coverage, Hit, Match, NearestSite, Question
from ctdb.patient import Patient
from ctdb.store.status import data_date
from ctdb.trial import Contact

QUESTIONS = 5
# Outside these ages a question about pregnancy only takes the place of a useful one. No verdict depends on them.
_FERTILE_YEARS = (9, 60)

_REGISTERED = re.compile(r"NCT\d{8}")
_TRIALS = text("""
    SELECT trials.nct_id, brief_title, overall_status, phase, coalesce(open_sites, 0) AS open_sites,
        ARRAY(SELECT name FROM ctdb.conditions WHERE nct_id = trials.nct_id ORDER BY name COLLATE "C") AS conditions,
        ARRAY[trials.contact_name, trials.contact_phone, trials.contact_email] AS contact,
        name, city, state, country, status, distance_km,
        ARRAY[sites.contact_name, sites.contact_phone, sites.contact_email] AS site_contact
    FROM ctdb.trials
    LEFT JOIN LATERAL (
        SELECT position, distance_km, count(*) OVER () AS open_sites
        FROM ctdb_internal.open_sites(CAST(:filters AS jsonb)) WHERE nct_id = trials.nct_id
        ORDER BY distance_km, position LIMIT 1
    ) AS nearest ON true
    LEFT JOIN ctdb.sites ON (sites.nct_id, sites.position) = (trials.nct_id, nearest.position)
    WHERE trials.nct_id = ANY (:nct_ids)
""")
_QUESTIONS = text("SELECT * FROM ctdb.open_questions(CAST(:chart AS jsonb), :nct_ids)")
_SITES = text("""
    SELECT count(*), count(*) - count(latitude)
    FROM ctdb_internal.open_sites(CAST(:filters AS jsonb)) JOIN ctdb.trials USING (nct_id)
    WHERE ctdb_internal.has_status(overall_status, :statuses)
""")


def matches(connection: Connection, patient: Patient, options: Options, hits: Sequence[Hit]) -> list[Match]:
    nct_ids = [hit.nct_id for hit in hits]
    judged = {hit.nct_id: hit.judgment for hit in hits if hit.judgment}
    if others := [nct_id for nct_id in nct_ids if nct_id not in judged]:
        judged |= verdicts.judge(connection, patient, others)
    rows = connection.execute(_TRIALS, {"nct_ids": nct_ids, "filters": options.site_filters})
    trials = {row.nct_id: row for row in rows}
    return [
        Match(
            rank=rank,
            nct_id=hit.nct_id,
            title=trial.brief_title,
            score=round(hit.score, 4),
            verdict=judgment.verdict,
            reason=judgment.reason,
            evidence=judgment.evidence,
            left_to_check=judgment.unknown,
            matched=hit.matched,
            conditions=trial.conditions,
            status=trial.overall_status,
            phase=trial.phase,
            passed=judgment.passed,
            failed=judgment.failed,
            open_sites=trial.open_sites,
            site=_site(trial),
            contact=_contact(trial.contact),
            url=f"https://clinicaltrials.gov/study/{hit.nct_id}" if _REGISTERED.fullmatch(hit.nct_id) else None,
        )
        for rank, hit in enumerate(hits, 1)
        for trial, judgment in [(trials[hit.nct_id], judged[hit.nct_id])]
    ]


def _site(row: Row[Any]) -> NearestSite | None:
    if row.distance_km is None and row.open_sites != 1:
        return None
    distance_km = row.distance_km and round(row.distance_km, 1)
    return NearestSite(row.name, row.city, row.state, row.country, row.status, distance_km, _contact(row.site_contact))


def _contact(parts: Sequence[str | None]) -> Contact | None:
    return Contact(*parts) if any(parts) else None


def questions(connection: Connection, patient: Patient, found: Sequence[Match]) -> list[Question]:
    """A trial that already excludes the patient asks nothing."""
    nct_ids = [each.nct_id for each in found if each.verdict == "possible"]
    rows = connection.execute(_QUESTIONS, {"chart": chart(patient), "nct_ids": nct_ids})
    asked = [Question(kind, id, _capitalized(name), *counts) for kind, id, name, *counts in rows]
    return [each for each in asked if not _is_moot(each, patient)][:QUESTIONS]


def _is_moot(question: Question, patient: Patient) -> bool:
    if question.kind != "finding" or not (age := patient.age_years):
        return False
    youngest, oldest = _FERTILE_YEARS
    is_outside = (age.high is not None and age.high <= youngest) or (age.low or 0) >= oldest
    return is_outside and is_kind(question.id, "pregnancy|breastfeeding|childbearing potential")


def _capitalized(name: str) -> str:
    """The vocabulary's sources differ in this. "mTOR inhibitor" stays."""
    return name[0].upper() + name[1:] if name.split()[0].islower() else name


def coverage(connection: Connection, options: Options) -> Coverage:
    query = {"filters": options.site_filters, "statuses": options.status_list}
    return Coverage(data_date(connection), *(connection.execute(_SITES, query).one() if options.near else ()))
