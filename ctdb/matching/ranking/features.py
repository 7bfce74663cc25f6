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
from ctdb.matching.ranking.weights import Features, Floats
from ctdb.store.indexes import INDEXES
from ctdb.store.marks import entity_mark

Columns = dict[str, Floats]

_ADULT, _YOUNG = 18, 26
_SKETCH_SIZE = 1024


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


def describe(case: Case, pool: Pool) -> dict[str, Columns]:
    """The features, in the groups that the ablation leaves out one by one."""
    text, problems = _text(case, pool), _problems(case, pool)
    relevance = text["weighted words"] + text["plain words"] + problems["about a problem"] / 2
    return {
        "text": text,
        "problems": problems,
        "coverage": _coverage(case, pool),
        "soft eligibility": _soft_eligibility(case, pool),
        "neighbours": _neighbours(pool, share_of_best(relevance)),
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
    columns = {name: share_of_best(each) for name, each in scores.items()}
    return columns | {f"log of {name}": np.log(columns[name] + 0.1) / 2 for name in ("weighted words", "plain words")}


def _problems(case: Case, pool: Pool) -> Columns:
    chances = case.chances / case.chances.max(initial=1e-9)
    ids = [problem.concept_id for problem in case.problems]
    broader: dict[str, float] = {}
    for id, chance in zip(ids, chances, strict=True):
        for above, steps in lineage(id).items():
            if steps:
                broader[above] = max(broader.get(above, 0), chance / steps)
    return {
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
    return {
        "heading covered": 2 * pool["heading"].columns(said.terms) @ telling / (pool["heading"].sums() + 2),
        "inclusions covered": 2 * pool["inclusion"].columns(said.terms) @ telling / (pool["inclusion"].sums() + 5),
        "subjects covered": subjects_had / (pool["subjects"].sums() + 0.5),
        "subjects not mentioned": np.log1p(np.maximum(pool["subjects"].sums() - subjects_had, 0)),
        "inclusion concepts had": np.log1p(_names(case, pool, "entities", list(had)) @ list(had.values())),
    }


def _soft_eligibility(case: Case, pool: Pool) -> Columns:
    patient, stated = case.layout.patient, list(case.layout.stated)
    denied = sorted({each.mention.concept_id for each in patient.findings if each.context.negated} - set(stated))
    asked_for = _names(case, pool, "entities", stated) | _names(case, pool, "subjects", stated)
    only_barred = _names(case, pool, "entities", stated, barred=True) & ~asked_for
    is_child = patient.age_years is not None and (patient.age_years.low or 0) < _ADULT
    return {
        "length of inclusions": np.log1p(pool["inclusion"].sizes()) / 2,
        "length of exclusions": np.log1p(pool["exclusion"].sizes()) / 3,
        "concepts in criteria": np.log1p(pool["entities"].sizes()) / 2,
        "findings that only exclusions name": np.log1p(only_barred.sum(axis=1)),
        "denials that inclusions name": np.log1p(_names(case, pool, "entities", denied).sum(axis=1)),
        "denials in exclusions": share_of_best(pool.bm25("exclusion", case.query.denied)),
        "observational": np.array([each.observational for each in pool.profiles], float),
        "for children, as the patient is": np.array(
            [is_child and each.oldest_age <= _YOUNG for each in pool.profiles], float
        ),
    }


def _neighbours(pool: Pool, relevance: Floats) -> Columns:
    """Trials like a relevant one tend to be relevant. Vectors are hashed to a short sketch, quick to compare."""
    main = pool["main"]
    slots = main.terms & 0xFFFF
    rarity = np.log(1 + len(pool) / np.bincount(slots)[slots])
    signs = 1 - 2 * (main.terms >> 16 & 1)
    cells = main.rows * _SKETCH_SIZE + slots % _SKETCH_SIZE
    flat = np.bincount(cells, main.values**2 * rarity * signs, len(pool) * _SKETCH_SIZE)
    sketches = flat.reshape(len(pool), _SKETCH_SIZE).astype(np.float32)
    sketches /= np.linalg.norm(sketches, axis=1, keepdims=True)
    likeness = np.maximum(sketches @ sketches.T, 0)
    np.fill_diagonal(likeness, 0)
    likeness *= likeness * likeness
    mass = likeness.sum(axis=1)
    return {
        "relevance of like trials": share_of_best((likeness @ relevance + 1e-3 * relevance) / (mass + 1e-3)),
        "has many like trials": share_of_best(np.cbrt(mass)),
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
