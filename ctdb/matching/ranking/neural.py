"""The reranker's features that exist only once a neural part is set up."""

import numpy as np

from ctdb.matching.ranking.features import Columns, share_of_best
from ctdb.matching.ranking.pool import Pool
from ctdb.matching.ranking.query import Bag
from ctdb.matching.ranking.search import Search
from ctdb.neural import hooks


def describe_neural(search: Search, pool: Pool) -> dict[str, Columns]:
    """By the name of the part's weights."""
    groups = {}
    if cosines := hooks.similarities(search.connection, search.patient, pool.nct_ids):
        similar = np.array([cosines[id] for id in pool.nct_ids])
        # Each model has a spread of cosines of its own.
        groups["embeddings"] = {"embeddings alike": (similar - similar.mean()) / (4 * similar.std() or 1)}
    if queries := hooks.generated_queries(search.patient):
        search.glossary.learn(queries)
        bag = Bag.of({})
        for place, query in enumerate(queries, 1):
            bag = bag.plus(Bag.of(dict.fromkeys(search.glossary.of_text(query), 1.0)).unit(), 1 / place)
        groups["keywords"] = {"generated keywords": share_of_best(pool.bm25("main", bag))}
    return groups
