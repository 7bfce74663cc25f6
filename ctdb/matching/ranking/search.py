"""The stages of the default run for one patient. Training runs the same ones, with other weights.

The first pass works out what the patient is seen for, from trials of every status and place, so that a narrow filter
cannot change it. The second finds the trials to rank.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from sqlalchemy import Connection, Transaction

from ctdb.language.vocabulary import concept, synonyms
from ctdb.matching.options import Options
from ctdb.matching.ranking.features import Case
from ctdb.matching.ranking.note import Layout
from ctdb.matching.ranking.pool import Pool, find_profiles
from ctdb.matching.ranking.presentations import typical_conditions
from ctdb.matching.ranking.problems import Candidates, find_candidates, marks_of
from ctdb.matching.ranking.query import Bag, read_query
from ctdb.matching.ranking.terms import Glossary
from ctdb.matching.ranking.weights import Model, Weights
from ctdb.patient import Patient

EVERY_STATUS = Options(statuses=None)
FIRST_POOL = 150
SECOND_POOL = 300
_PLAIN_SHARE, _NAMES_SHARE = 0.7, 0.2
_MOST_PROBLEMS = 6


@dataclass(frozen=True, slots=True)
class FirstPass:
    """`words` is the weighted query, and `pool` what it found."""

    words: Bag
    pool: Pool
    candidates: Candidates


class Search:
    def __init__(self, connection: Connection, patient: Patient) -> None:
        self.connection, self.patient = connection, patient.for_search()
        self.layout = Layout(self.patient)
        self.glossary = Glossary(connection)
        self.typical = typical_conditions(self.layout)
        names = [name for id in self.layout.stated for name in synonyms(id)] + [concept(id).name for id in self.typical]
        concept_ids = [each.mention.concept_id for each in self.patient.findings]
        self.glossary.learn([self.patient.note, *names, *self.layout.implied.values()], marks_of(concept_ids))
        self.query = read_query(self.layout, self.glossary, self.typical)

    def broad(self, words: Bag) -> Bag:
        """The first query. The words as written steady the learned weights."""
        return words.plus(self.query.plain, _PLAIN_SHARE)

    def find(self, bag: Bag, top: int, options: Options = EVERY_STATUS, brief: bool = False) -> Pool:
        return Pool(find_profiles(self.connection, self.patient, options, bag, top, brief))

    def first_pass(self, model: Model) -> FirstPass:
        words = self.query.weighted(model)
        pool = self.find(self.broad(words), FIRST_POOL, brief=True)
        return FirstPass(
            words, pool, find_candidates(self.layout, self.glossary, self.typical, self.broad(words), pool)
        )

    def case(self, first: FirstPass, model: Model) -> Case:
        problems, chances = first.candidates.problems, first.candidates.chances(model)
        names = Bag.of({})
        for place in np.argsort(-chances, kind="stable")[:_MOST_PROBLEMS]:
            names = names.plus(problems[place].names, chances[place])
        fused = self.broad(first.words).unit().plus(names.unit(), _NAMES_SHARE)
        return Case(self.layout, self.glossary, self.query, first.words, problems, chances, names.unit(), fused)

    def second_pass(self, case: Case, options: Options = EVERY_STATUS) -> Pool:
        return self.find(case.fused, SECOND_POOL, options)


# One match can search twice and then ask for the guesses. What it understood goes with its transaction.
_understood: WeakKeyDictionary[Transaction, tuple[Patient, Weights, Search, Case]] = WeakKeyDictionary()


def understand(connection: Connection, patient: Patient, weights: Weights) -> tuple[Search, Case]:
    """The first pass, and all that follows from it."""
    transaction = connection.get_transaction()
    known = _understood.get(transaction) if transaction else None
    if known and known[0] is patient and known[1] == weights:
        return known[2:]
    search = Search(connection, patient)
    case = search.case(search.first_pass(weights.words), weights.problems)
    if transaction:
        _understood[transaction] = patient, weights, search, case
    return search, case
