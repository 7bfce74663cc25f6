"""Turns judged topics into examples, and fits each stage on what the stage before it gives."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sqlalchemy import Connection

from ctdb.matching import verdicts
from ctdb.matching.ranking.features import Case, Columns, describe, joined, soft_eligibility
from ctdb.matching.ranking.fitting import Example, WordExample, fit_problems, fit_trials, fit_words
from ctdb.matching.ranking.neural import describe_neural
from ctdb.matching.ranking.pool import Pool, Profile, find_profiles, named_profiles
from ctdb.matching.ranking.problems import closeness
from ctdb.matching.ranking.search import EVERY_STATUS, FirstPass, Search
from ctdb.matching.ranking.weights import EXCLUDED, Features, Floats, Model, Weights
from ctdb.patient import Patient

_WORD_POOL = 400
_MOST_RELEVANT = 300
_GAINS = {0: 0.0, 1: 1.0, 2: 2.5}
NEURAL_PARTS = ("embeddings", "keywords")


@dataclass(frozen=True, slots=True)
class Described:
    """A topic's pool, in the second pass's order, with the reranker's features by group."""

    topic: "Topic"
    nct_ids: Sequence[str]
    groups: Mapping[str, Columns]

    def example(self, without: Collection[str] = ()) -> Example:
        features = joined({name: columns for name, columns in self.groups.items() if name not in without})
        return Example(features, self.topic.gains(self.nct_ids), self.topic.importance)


class Topic:
    """`importance` is how much it counts beside other topics."""

    def __init__(
        self, connection: Connection, patient: Patient, grades: Mapping[str, int], importance: float = 1
    ) -> None:
        self.patient, self.grades, self.importance = patient, grades, importance
        self.search = Search(connection, patient)
        self._excluded: dict[str, bool] = {}

    def gains(self, nct_ids: Sequence[str]) -> Floats:
        """An unjudged trial counts as not relevant."""
        return np.array([_GAINS[min(max(self.grades.get(id, 0), 0), 2)] for id in nct_ids])

    @cached_property
    def relevant(self) -> list[Profile]:
        best = sorted((id for id, grade in self.grades.items() if grade > 0), key=lambda id: (-self.grades[id], id))
        return named_profiles(self.search.connection, best[:_MOST_RELEVANT])

    def with_relevant(self, found: Sequence[Profile]) -> Pool:
        return Pool(list({each.nct_id: each for each in (*found, *self.relevant)}.values()))

    @cached_property
    def word_example(self) -> WordExample:
        query = self.search.query
        pool = self.with_relevant(self.search.find(query.weighted({}), _WORD_POOL).profiles)
        matches = pool["main"].columns(query.plain.terms) * query.plain.idf
        return WordExample(query, matches.astype(np.float32), self.gains(pool.nct_ids), self.importance)

    def problem_example(self, first: FirstPass) -> Example:
        """A problem is the main one as far as its trials are the relevant ones."""
        problems, glossary = first.candidates.problems, self.search.glossary
        pool = self.with_relevant(first.pool.profiles)
        close, relevant = closeness(problems, glossary, pool), self.gains(pool.nct_ids) > 0
        studied = np.maximum([glossary.of_mark(each.concept_id).subjects for each in problems], close.sum(axis=0))
        hits = relevant @ close
        recall, precision = hits / max(relevant.sum(), 1), hits / (studied + 1)
        return Example(first.candidates.features, recall**2 * precision, self.importance)

    @cached_property
    def admitted(self) -> Pool:
        """The relevant trials that the age and sex filter lets through."""
        options = replace(EVERY_STATUS, nct_ids=tuple(each.nct_id for each in self.relevant))
        return Pool(
            find_profiles(self.search.connection, self.patient, options, self.search.query.written, _MOST_RELEVANT)
        )

    def eligibility_example(self, case: Case) -> Example:
        eligible = np.array([self.grades[id] > 1 for id in self.admitted.nct_ids], float)
        return Example(Features.of(soft_eligibility(case, self.admitted)), eligible, self.importance)

    def described(self, case: Case, eligibility: Model) -> Described | None:
        """None when no trial shares a word with the note."""
        search = self.search
        if not (pool := search.second_pass(case)):
            return None
        asked = [id for id in pool.nct_ids if id not in self._excluded]
        kept = verdicts.not_excluded(search.connection, self.patient, asked)
        self._excluded.update({id: id not in kept for id in asked})
        excluded = {EXCLUDED: np.array([self._excluded[id] for id in pool.nct_ids], float)}
        groups = {**describe(case, pool, eligibility), "verdicts": excluded, **describe_neural(search, pool)}
        return Described(self, pool.nct_ids, groups)


def fit(topics: Sequence[Topic], prior: Weights) -> tuple[Weights, list[Described]]:
    """The weights, and what the reranker was fitted on."""
    words = fit_words([topic.word_example for topic in topics], prior.words)
    firsts = [(topic, topic.search.first_pass(words)) for topic in topics]
    problems = fit_problems([topic.problem_example(first) for topic, first in firsts], prior.problems)
    cases = [(topic, topic.search.case(first, problems)) for topic, first in firsts]
    judged = [topic.eligibility_example(case) for topic, case in cases if topic.relevant and topic.admitted]
    eligibility = fit_trials(judged, prior.eligibility)
    pools = [each for topic, case in cases if (each := topic.described(case, eligibility))]
    trials = fit_trials([each.example(without=NEURAL_PARTS) for each in pools], prior.trials)
    weights = replace(prior, words=words, problems=problems, eligibility=eligibility, trials=trials)
    return replace(weights, **{part: _fit_neural(part, pools, weights) for part in NEURAL_PARTS}), pools


def _fit_neural(part: str, pools: Sequence[Described], weights: Weights) -> Model:
    """What to add to the reranker's weights. A part that is not set up keeps what it had."""
    others = set(NEURAL_PARTS) - {part}
    if not (examples := [each.example(without=others) for each in pools if part in each.groups]):
        return dict(getattr(weights, part))
    return {name: each - weights.trials.get(name, 0) for name, each in fit_trials(examples, weights.trials).items()}
