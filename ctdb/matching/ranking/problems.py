"""What the patient is being seen for.

The candidates are the concepts that the note states, and the conditions of the trials that it resembles most. The
second kind finds a diagnosis that the note never names: each trial pairs a description with its conditions.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ctdb.language.facts import Finding
from ctdb.language.traits import ruled_out_by
from ctdb.language.vocabulary import concept, synonyms
from ctdb.matching.ranking.note import Layout
from ctdb.matching.ranking.pool import Pool, lineage
from ctdb.matching.ranking.query import Bag
from ctdb.matching.ranking.terms import Glossary
from ctdb.matching.ranking.weights import Features, Floats, Model
from ctdb.store.marks import SUBJECT_CATEGORIES, entity_mark

_MOST_STATED = 100
_MOST_VOTED, _MOST_TYPICAL = 10, 4
_VOTE_SHARPNESS = 8  # a trial with 90% of the best score has 45% of its vote
_EXAMPLES = 10
_SYNONYM_WEIGHT = 0.4
_FAR = 1 / 4  # the closeness of a condition three is-a steps below


@dataclass(frozen=True, slots=True)
class Problem:
    """A guess has no `findings`. `names` is a short query for it."""

    concept_id: str
    findings: Sequence[Finding]
    names: Bag

    @property
    def name(self) -> str:
        return concept(self.concept_id).name


@dataclass(frozen=True, slots=True)
class Candidates:
    problems: Sequence[Problem]
    features: Features

    def chances(self, model: Model) -> Floats:
        """For each, the chance that it is the main one."""
        scores = self.features.scores(model)
        odds = np.exp(scores - scores.max(initial=-np.inf))
        return np.asarray(odds / odds.sum())


def find_candidates(
    layout: Layout, glossary: Glossary, typical: Mapping[str, float], bag: Bag, pool: Pool
) -> Candidates:
    matches = pool["main"].columns(bag.terms) * bag.impacts
    matches /= matches.sum(axis=1).max(initial=1e-9)
    votes = np.exp(_VOTE_SHARPNESS * matches.sum(axis=1))
    votes /= votes.sum()

    stated = [id for id, found in layout.stated.items() if found[0].mention.category in SUBJECT_CATEGORIES]
    stated = sorted(stated, key=lambda id: -len(layout.stated[id]))[:_MOST_STATED]
    guessed = _guesses(layout, pool, votes, typical)
    glossary.learn((name for id in guessed for name in synonyms(id)), marks_of(guessed))
    problems = [_problem(id, layout, glossary) for id in (*stated, *guessed)]
    columns: dict[str, ArrayLike] = {
        **_from_note(problems, layout),
        **_from_presentations(problems, typical),
        **_from_registry(problems, glossary),
        **_from_pool(problems, closeness(problems, glossary, pool), votes, matches, bag),
    }
    return Candidates(problems, Features.of(columns))


def marks_of(concept_ids: Sequence[str]) -> set[str]:
    """What the glossary must learn of some concepts."""
    return {entity_mark(above, denied) for id in concept_ids for above in lineage(id) for denied in (False, True)}


def closeness(problems: Sequence[Problem], glossary: Glossary, pool: Pool) -> Floats:
    """Trials by problems: 1 when the trial is about the problem, and 1 / (1 + steps) when about a kind of it."""
    columns = {problem.concept_id: column for column, problem in enumerate(problems)}
    close = (pool.marked("subjects", [glossary.of_mark(id).id for id in columns]) > 0).astype(float)
    for condition, rows in pool.conditions.items():
        above = lineage(condition)
        for id in columns.keys() & above.keys():
            column, nearness = columns[id], 1 / (1 + above[id])
            for row in rows:
                close[row, column] = max(close[row, column], nearness)
    return close


def _guesses(layout: Layout, pool: Pool, votes: Floats, typical: Mapping[str, float]) -> list[str]:
    denied = {each.mention.concept_id for each in layout.patient.findings if each.context.negated}
    denied = {*denied, *(other for id in layout.stated for other in ruled_out_by(id))} - set(layout.stated)

    def is_open(id: str) -> bool:
        return id not in layout.stated and bool(lineage(id)) and denied.isdisjoint(lineage(id))

    each_vote = votes.tolist()
    tally = {id: sum(each_vote[row] for row in rows) for id, rows in pool.conditions.items() if is_open(id)}
    voted = sorted(tally, key=lambda id: (-tally[id], id))[:_MOST_VOTED]
    return list(dict.fromkeys([*voted, *filter(is_open, list(typical)[:_MOST_TYPICAL])]))


def _problem(concept_id: str, layout: Layout, glossary: Glossary) -> Problem:
    findings, names = layout.stated.get(concept_id, []), synonyms(concept_id)
    plainest = " ".join({names[0], *(each.mention.text for each in findings)})
    weights = dict.fromkeys(glossary.of_text(" ".join(names)), _SYNONYM_WEIGHT)
    return Problem(concept_id, findings, Bag.of(weights | dict.fromkeys(glossary.of_text(plainest), 1.0)).unit())


def _from_note(problems: Sequence[Problem], layout: Layout) -> dict[str, list[float]]:
    starts = [[each.mention.start for each in problem.findings] for problem in problems]
    contexts = [[each.context for each in problem.findings] for problem in problems]
    categories = [concept(problem.concept_id).category for problem in problems]
    above_stated = {above for id in layout.stated for above, steps in lineage(id).items() if steps}
    return {
        "guessed": [not each for each in starts],
        "guessed above a stated one": [not each.findings and each.concept_id in above_stated for each in problems],
        "repeated": [math.log(len(each) or 1) for each in starts],
        "first condition": [each.concept_id == layout.first_condition for each in problems],
        "in the headline": [2 * any(map(layout.in_headline, each)) for each in starts],
        "in the first sentence": [any(map(layout.in_first_sentence, each)) for each in starts],
        "first named late": [math.log1p(min(each, default=0) / 100) if each else 0 for each in starts],
        "only in background sections": [bool(each) and all(map(layout.in_background, each)) for each in starts],
        **{
            f"after a {cue} cue": [any(layout.follows(cue, start) for start in each) for each in starts]
            for cue in ("diagnosis", "complaint")
        },
        "only historical": [bool(each) and all(one.historical for one in each) for each in contexts],
        "doubtful": [any(one.uncertain or one.hypothetical for one in each) for each in contexts],
        **{f"is a {kind}": [each == kind for each in categories] for kind in ("condition", "symptom", "behaviour")},
    }


def _from_presentations(problems: Sequence[Problem], typical: Mapping[str, float]) -> dict[str, Floats]:
    """A condition shares most of the fit of the kinds just above and below it."""

    def nearness(one: str, other: str) -> float:
        steps = lineage(one).get(other, lineage(other).get(one))
        return 0 if steps is None else 0.8**steps

    fits = np.array(
        [max((fit * nearness(each.concept_id, id) for id, fit in typical.items()), default=0) for each in problems]
    )
    best = max(typical.values(), default=1)
    return {
        "typical presentation": 2 * fits,
        "most typical presentation": 2 * best * (fits / best) ** 4,
        "guessed from a typical presentation": 2 * best * (fits / best) ** 4 * [not each.findings for each in problems],
    }


def _from_registry(problems: Sequence[Problem], glossary: Glossary) -> dict[str, list[float]]:
    named = [glossary.of_mark(each.concept_id) for each in problems]
    barred = [glossary.of_mark(entity_mark(each.concept_id, True)) for each in problems]
    return {
        "often studied": [math.log1p(1000 * term.subjects / (term.trials or 1)) / 2 for term in named],
        "studied more than excluded": [
            math.log((term.subjects + 0.5) / (term.subjects + other.entities + 3))
            for term, other in zip(named, barred, strict=True)
        ],
        "depth in the vocabulary": [math.log(len(lineage(each.concept_id))) for each in problems],
    }


def _from_pool(
    problems: Sequence[Problem], close: Floats, votes: Floats, matches: Floats, bag: Bag
) -> dict[str, Floats]:
    """The pool is in order of score, so a problem's first trials are its best."""
    scores = matches.sum(axis=1)
    best, own, rest = np.zeros((3, len(problems)))
    for column, problem in enumerate(problems):
        rows = np.flatnonzero(close[:, column] >= _FAR)[:_EXAMPLES]
        names_it = (bag.terms[:, None] == problem.names.terms).any(axis=1)
        typical = np.sqrt((matches[rows] ** 2).sum(axis=0) / (len(rows) + 1))
        best[column], own[column], rest[column] = scores[rows[:3]].sum(), typical @ names_it, typical @ ~names_it
    return {
        "votes": votes @ close,
        "log of votes": np.log(votes @ close + 0.01),
        "its best trials' scores": best,
        "its trials match its name": 3 * own,
        "its trials match the rest of the note": 3 * rest,
    }
