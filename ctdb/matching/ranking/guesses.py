"""Conditions that a note points to but does not name, and the problems that explain a hit."""

import numpy as np
from sqlalchemy import Connection

from ctdb.matching.ranking.features import Case
from ctdb.matching.ranking.pool import Pool, lineage
from ctdb.matching.ranking.problems import closeness
from ctdb.matching.ranking.search import understand
from ctdb.matching.ranking.weights import current
from ctdb.patient import Patient

_LIKELY = 0.2
_MOST_MATCHED = 3


def guessed_conditions(connection: Connection, patient: Patient) -> list[str]:
    """Their names, the likeliest first. They steer the search, and never a verdict."""
    _, case = understand(connection, patient, current())
    return [case.problems[place].name for place in _guesses(case)]


def _guesses(case: Case) -> list[int]:
    """One that a stated condition already implies tells the user nothing."""
    implied = {above for id in case.layout.stated for above in lineage(id)}
    return [
        place
        for place in _likeliest_first(case)
        if case.chances[place] >= _LIKELY and case.problems[place].concept_id not in implied
    ]


def matched_problems(case: Case, pool: Pool) -> list[tuple[str, ...]]:
    """For each trial, the patient's problems that it is about, or is about a kind or a class of."""
    guesses = _guesses(case)
    matched: list[list[str]] = [[] for _ in pool.nct_ids]
    close = closeness(case.problems, case.glossary, pool)
    for place in _likeliest_first(case):
        problem = case.problems[place]
        if place in guesses or any(each.is_had or each.context.uncertain for each in problem.findings):
            classes = [id for id, steps in lineage(problem.concept_id).items() if steps == 1]
            rows = {*np.flatnonzero(close[:, place]), *(row for id in classes for row in pool.conditions.get(id, ()))}
            for row in rows:
                matched[row].append(problem.name if problem.findings else f"{problem.name} (a guess)")
    return [tuple(names[:_MOST_MATCHED]) for names in matched]


def _likeliest_first(case: Case) -> list[int]:
    return sorted(range(len(case.problems)), key=lambda place: -case.chances[place])
