"""Scores runs against relevance judgments, as the TREC Clinical Trials track does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import ir_measures
import numpy as np
from ir_measures import RR, Judged, P, R, nDCG

from ctdb.matching.judgments import Qrels

DEPTH = 1000
# nDCG takes the grades as gains. The others count only grade 2, "eligible".
MEASURES = {
    "nDCG@10": nDCG @ 10,
    "P@10": P(rel=2) @ 10,
    "RR": RR(rel=2),
    "R@100": R(rel=2) @ 100,
    "Judged@10": Judged @ 10,
    "nDCG@10 judged": nDCG(judged_only=True) @ 10,
}
_RESAMPLES = 10_000

Ranking = Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Scores:
    """Each measure's value for each topic, in the order of the judgments."""

    run: str
    by_topic: dict[str, list[float]]

    def mean(self, measure: str) -> float:
        return float(np.mean(self.by_topic[measure]))

    def interval(self, measure: str) -> tuple[float, float]:
        """A 95% bootstrap interval over topics."""
        values = self.by_topic[measure]
        means = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values))).mean(axis=1)
        low, high = np.percentile(means, [2.5, 97.5])
        return float(low), float(high)

    def p_value(self, other: "Scores", measure: str) -> float:
        """A two-sided paired randomization test."""
        differences = np.subtract(self.by_topic[measure], other.by_topic[measure])
        signs = np.random.default_rng(0).choice([-1, 1], (_RESAMPLES, len(differences)))
        as_large = np.abs(signs @ differences) >= abs(differences.sum()) - 1e-12
        return float((as_large.sum() + 1) / (_RESAMPLES + 1))


def score(run: str, ranking: Ranking, qrels: Qrels) -> Scores:
    """A judged topic for which the run found nothing scores 0."""
    scored = {topic: {id: float(-rank) for rank, id in enumerate(ids)} for topic, ids in ranking.items() if ids}
    found = {
        (each.measure, each.query_id): each.value for each in ir_measures.iter_calc(MEASURES.values(), qrels, scored)
    }
    return Scores(
        run, {name: [found.get((measure, topic), 0.0) for topic in qrels] for name, measure in MEASURES.items()}
    )
