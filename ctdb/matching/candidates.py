"""The other direction: patients ranked for one trial."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection, text

from ctdb.language.vocabulary import ancestors, concept
from ctdb.matching import ittc
from ctdb.matching.options import Options
from ctdb.matching.results import Hit, Screening
from ctdb.patient import Patient

_CONDITIONS = text("SELECT concept_id FROM ctdb.conditions WHERE nct_id = :nct_id AND concept_id IS NOT NULL")


def hit(connection: Connection, patient: Patient, nct_id: str) -> Hit:
    """The default run's scores compare trials for one patient. Plain BM25 against one trial compares patients."""
    scored = ittc.rank(connection, patient, Options("ittc5", 1, None, exclusion_depth=0, nct_ids=(nct_id,)))
    studied = set(connection.scalars(_CONDITIONS, {"nct_id": nct_id}))
    had = dict.fromkeys(each.mention.concept_id for each in patient.findings if each.is_had)
    matched = tuple(concept(id).name for id in had if not studied.isdisjoint(ancestors(id)))
    return Hit(nct_id, scored[0].score if scored else 0.0, matched)


def best_first(screenings: Iterable[Screening]) -> list[Screening]:
    """Possible before excluded; then those with the trial's condition, by criteria passed; then by shared words."""

    def place(screening: Screening) -> tuple[bool, bool, int, float]:
        [match] = screening.matches
        return match.verdict == "excluded", not match.matched, -match.passed if match.matched else 0, -match.score

    ranked = enumerate(sorted(screenings, key=place), 1)
    return [replace(each, matches=[replace(each.matches[0], rank=rank)]) for rank, each in ranked]
