"""What the reranker knows of a trial and a patient.

Text scores are shares of the best in the pool and the rest are shares or small counts, so that one set of weights
serves a database of any size.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctdb.matching.ranking.note import Layout
from ctdb.matching.ranking.pool import Pool, lineage
from ctdb.matching.ranking.problems import Problem, closeness
from ctdb.matching.ranking.query import Bag, Query
from ctdb.matching.ranking.terms import Glossary
from ctdb.matching.ranking.values import is_child
from ctdb.matching.ranking.weights import Features, Floats, Model
from ctdb.store.indexes import INDEXES
from ctdb.store.marks import entity_mark

Columns = dict[str, Floats]

_YOUNG = 26


@dataclass(frozen=True, slots=True)
class Case:
    """All that was made of the note. `chances` go with `problems`.

    `names` fuses a short query for each likely problem, and `fused` adds the note's `words` to that.
    """

    layout: Layout
    glossary: Glossary
    query: Query
    words: Bag
    problems: Sequence[Problem]
    chances: Floats
    names: Bag
    fused: Bag


def describe(case: Case, pool: Pool, eligibility: Model) -> dict[str, Columns]:
    """The features, in the groups that the ablation leaves out one by one."""
    hurdles = soft_eligibility(case, pool)
    return {
        "text": _text(case, pool),
        "every word": _every_word(case, pool),
        "problems": _problems(case, pool),
        "coverage": _coverage(case, pool),
        "soft eligibility": hurdles | {"likely eligible": Features.of(hurdles).scores(eligibility)},
    }


def joined(groups: Mapping[str, Columns]) -> Features:
    return Features.of({name: column for columns in groups.values() for name, column in columns.items()})


def share_of_best(scores: Floats) -> Floats:
    return scores / (float(scores.max()) or 1)


def _text(case: Case, pool: Pool) -> Columns:
    terms, idf = case.words.terms, case.words.idf
    weighted, plain = case.words.impacts, case.query.plain.impacts
    main, heading, inclusion, exclusion = (
        pool[name].columns(terms) for name in ("main", "heading", "inclusion", "exclusion")
    )
    # Undoing the saturation gives frequencies for the trial's length, which can be added and saturated sooner.
    frequencies = (
        2.5 * main / (INDEXES["main"].k1 + 1 - main) + exclusion / (INDEXES["exclusion"].k1 + 1 - exclusion) / 2
    )
    anywhere = frequencies / (frequencies + 1)
    scores = {
        "weighted words": main @ weighted,
        "plain words": main @ plain,
        "weighted words anywhere": anywhere @ weighted,
        "plain words anywhere": anywhere @ plain,
        "weighted words present": (main > 0) @ weighted,
        "rare words anywhere": anywhere @ (np.sqrt(case.words.weights) * idf * (idf > 5)),
        "weighted words in heading": heading @ weighted,
        "weighted words in inclusions": inclusion @ weighted,
        "plain words in inclusions": inclusion @ plain,
        "plain words in descriptions": (main * (inclusion + heading == 0)) @ plain,
    }
    ranked = ("weighted words", "plain words", "weighted words in heading", "weighted words in inclusions")
    return _shares_and_ranks(scores, ranked)


def _every_word(case: Case, pool: Pool) -> Columns:
    """A trial that asks about what the note denies is still in the patient's field."""
    written = case.query.written
    main, inclusion, exclusion = (pool[name].columns(written.terms) for name in ("main", "inclusion", "exclusion"))
    scores = {
        "every word": main @ written.impacts,
        "every word anywhere": (main + exclusion / 2) @ written.impacts,
        "every word in criteria": (inclusion + exclusion) @ written.impacts,
        "every word present": (main + exclusion > 0) @ written.idf,
    }
    return _shares_and_ranks(scores, ["every word anywhere"])


def _shares_and_ranks(scores: Columns, ranked: Sequence[str]) -> Columns:
    """Ranks tell the first few apart however close their scores are, as in reciprocal rank fusion."""
    ranks = {name: np.searchsorted(np.sort(-scores[name]), -scores[name]) for name in ranked}
    return {name: share_of_best(each) for name, each in scores.items()} | {
        f"rank by {name}": 3 / np.sqrt(10 + each) for name, each in ranks.items()
    }


def _problems(case: Case, pool: Pool) -> Columns:
    chances = case.chances / case.chances.max(initial=1e-9)
    ids = [problem.concept_id for problem in case.problems]
    broader: dict[str, float] = {}
    for id, chance in zip(ids, chances, strict=True):
        for above, steps in lineage(id).items():
            if steps:
                broader[above] = max(broader.get(above, 0), chance / steps)
    exactly = np.zeros(len(pool))
    for id, chance in zip(ids, chances, strict=True):
        rows = pool.conditions.get(id, [])
        exactly[rows] = np.maximum(exactly[rows], chance)
    headline = Bag.of(dict.fromkeys(case.glossary.of_text(case.layout.headline), 1.0))
    return {
        "headline in heading": share_of_best(pool.bm25("heading", headline)),
        "headline present in heading": share_of_best((pool["heading"].columns(headline.terms) > 0) @ headline.idf),
        "registered for a problem": exactly,
        "names of the problems": share_of_best(pool.bm25("main", case.names)),
        "about a problem": _best(closeness(case.problems, case.glossary, pool) * chances),
        "about something broader": _best(_names(case, pool, "subjects", list(broader)) * list(broader.values())),
        "inclusions name a problem": _best(_names(case, pool, "entities", ids) * chances),
        "exclusions name a problem": _best(_names(case, pool, "entities", ids, barred=True) * chances),
    }


def _coverage(case: Case, pool: Pool) -> Columns:
    """How much of what the trial asks for the note speaks of."""
    said = case.words.plus(case.names)
    telling = np.minimum(said.idf / 3, 1.5)
    had = _had(case)
    subjects_had = pool.marked("subjects", [case.glossary.of_mark(id).id for id in had]) @ list(had.values())
    conditions = [dict.fromkeys(each.conditions.split()) for each in pool.profiles]
    stated = list(case.layout.stated)
    marks = map(case.glossary.of_mark, stated)
    rarity = np.array([np.log((each.trials + 1) / (each.entities + each.subjects + 1)) for each in marks])
    heading = pool["heading"].columns(said.terms)
    return {
        "heading covered": 2 * heading @ telling / (pool["heading"].sums() + 2),
        "heading's words shared": 2 * (heading > 0).sum(axis=1) / (pool["heading"].sizes() + 1),
        "conditions covered": np.array([sum(had.get(id, 0) for id in ids) / (len(ids) + 0.2) for ids in conditions]),
        "rare concepts in subjects": share_of_best(_names(case, pool, "subjects", stated) @ rarity),
        "rare concepts in inclusions": share_of_best(_names(case, pool, "entities", stated) @ rarity),
        "inclusions covered": 2 * pool["inclusion"].columns(said.terms) @ telling / (pool["inclusion"].sums() + 5),
        "subjects covered": subjects_had / (pool["subjects"].sums() + 0.5),
        "subjects not mentioned": np.log1p(np.maximum(pool["subjects"].sums() - subjects_had, 0)),
        "inclusion concepts had": np.log1p(_names(case, pool, "entities", list(had)) @ list(had.values())),
    }


def soft_eligibility(case: Case, pool: Pool) -> Columns:
    """What makes a relevant trial likely to turn the patient away, short of a verdict."""
    had = _had(case).keys()
    patient, stated = case.layout.patient, list(case.layout.stated)
    denied = sorted({each.mention.concept_id for each in patient.findings if each.context.negated} - set(stated))
    asked_for = _names(case, pool, "entities", stated) | _names(case, pool, "subjects", stated)
    only_barred = _names(case, pool, "entities", stated, barred=True) & ~asked_for
    return {
        "length of inclusions": np.log1p(pool["inclusion"].sizes()) / 2,
        "length of exclusions": np.log1p(pool["exclusion"].sizes()) / 3,
        "concepts in criteria": np.log1p(pool["entities"].sizes()) / 2,
        "numeric limits": np.log1p([each.limits for each in pool.profiles]) / 2,
        "required but not mentioned": np.log1p([len(set(each.required.split()) - had) for each in pool.profiles]),
        "findings that only exclusions name": np.log1p(only_barred.sum(axis=1)),
        "denials that inclusions name": np.log1p(_names(case, pool, "entities", denied).sum(axis=1)),
        "denials in exclusions": np.log1p(_names(case, pool, "entities", denied, barred=True).sum(axis=1)),
        "observational": np.array([each.observational for each in pool.profiles], float),
        "for children, as the patient is": np.array(
            [is_child(patient) and each.oldest_age <= _YOUNG for each in pool.profiles], float
        ),
    }


def _had(case: Case) -> dict[str, float]:
    """What the note states, what it probably implies, and all above them."""
    had = {above: 1.0 for id in case.layout.stated for above in lineage(id)}
    for problem, chance in zip(case.problems, case.chances, strict=True):
        for above in lineage(problem.concept_id):
            had[above] = min(had.get(above, 0) + 3 * chance, 1)
    return had


def _names(case: Case, pool: Pool, index: str, concept_ids: Sequence[str], barred: bool = False) -> NDArray[np.bool_]:
    """Trials by concepts: whether the index has the concept, as wanted or as `barred`."""
    return pool.marked(index, [case.glossary.of_mark(entity_mark(id, barred)).id for id in concept_ids]) > 0


def _best(matrix: Floats) -> Floats:
    return np.asarray(matrix.max(axis=1, initial=0))
