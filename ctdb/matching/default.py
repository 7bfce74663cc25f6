"""Our own run: find the patient's problems, retrieve trials for them, rerank, and demote the excluded."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from ctdb.matching import verdicts
from ctdb.matching.options import Options
from ctdb.matching.ranking.features import describe, joined
from ctdb.matching.ranking.guesses import matched_problems
from ctdb.matching.ranking.neural import describe_neural
from ctdb.matching.ranking.pool import find_hits
from ctdb.matching.ranking.search import SECOND_POOL, Search, understand
from ctdb.matching.ranking.weights import Weights, current
from ctdb.matching.results import Hit
from ctdb.patient import Patient

# Beyond the list's own length, so that one call for verdicts is usually enough.
_SPARE_VERDICTS = 5


def retrieve(connection: Connection, patient: Patient, options: Options) -> list[Hit]:
    """One BM25 search with the note's weighted words: no reranker and no verdicts."""
    search = Search(connection, patient)
    return find_hits(connection, patient, options, search.broad(search.query.weighted(current().words)))


def rank(connection: Connection, patient: Patient, options: Options, weights: Weights | None = None) -> list[Hit]:
    """A shorter list is the start of a longer one. Past the reranker's pool, trials follow in BM25's order."""
    weights = weights or current()
    search, case = understand(connection, patient, weights)
    if not (pool := search.second_pass(case, options)):
        return []
    neural = describe_neural(search, pool)
    scores = joined(describe(case, pool, weights.eligibility) | neural).scores(weights.reranker(neural))
    hits = list(map(Hit, pool.nct_ids, scores.tolist(), matched_problems(case, pool)))
    hits = _demote_excluded(connection, patient, hits, weights.demotion, options.top)
    if len(hits) == SECOND_POOL < options.top:
        hits += _rest(hits, find_hits(connection, patient, options, case.fused))
    return hits[: options.top]


def _demote_excluded(connection: Connection, patient: Patient, hits: list[Hit], demotion: float, top: int) -> list[Hit]:
    """A verdict only lowers a score, so trials are judged from the best down until the top is settled."""
    depth = top + _SPARE_VERDICTS
    while True:
        hits = sorted(hits, key=lambda hit: (-hit.score, hit.nct_id))
        if all(hit.judgment for hit in hits[:top]):
            return hits
        judged = verdicts.judge(connection, patient, [hit.nct_id for hit in hits[:depth] if not hit.judgment])
        for place, hit in enumerate(hits[:depth]):
            if judgment := judged.get(hit.nct_id):
                lost = demotion if judgment.verdict == "excluded" else 0
                hits[place] = replace(hit, score=hit.score - lost, judgment=judgment)
        depth *= 2


def _rest(reranked: Sequence[Hit], retrieved: Sequence[Hit]) -> list[Hit]:
    """Scored below the reranked ones, since TREC's tools sort by score."""
    known, lowest = {hit.nct_id for hit in reranked}, reranked[-1].score
    return [
        Hit(hit.nct_id, lowest - 2 + hit.score / retrieved[0].score) for hit in retrieved if hit.nct_id not in known
    ]
