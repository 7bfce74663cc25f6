"""The BM25 indexes: which fields each one holds, and how it weighs them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

DIMENSIONS = 1_000_000_000

# A posting is one integer: a saturation level above a document id. sql/search.sql unpacks it.
DOCUMENT_BITS = 27
MAX_DOCUMENT_ID = 2**DOCUMENT_BITS - 1
LEVELS_PER_UNIT = 4


@dataclass(frozen=True, slots=True)
class Bm25Index:
    """`usual_length` stands where BM25 has the corpus's average, so that no trial's vector depends on another trial."""

    purpose: str
    field_weights: Mapping[str, float]
    usual_length: float
    k1: float = 1.2
    b: float = 0.75

    def saturation(self, frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
        """The term-frequency factor of BM25 (Robertson and Zaragoza, 2009). The query's vector carries the IDF."""
        damping = self.k1 * (1 - self.b + self.b * float(frequencies.sum()) / self.usual_length)
        return (self.k1 + 1) * frequencies / (frequencies + damping)


INDEXES = {
    "main": Bm25Index(
        "The default run and ctdb.search.",
        {
            "title": 3,
            "conditions": 5,
            "keywords": 2,
            "official title": 1,
            "summary": 1,
            "description": 0.5,
            "inclusion": 1,
        },
        usual_length=300,
        k1=3,
    ),
    "entities": Bm25Index("ittc1: the entities of all criteria.", {"entities": 1}, usual_length=25),
    "combined": Bm25Index(
        "ittc2: title, inclusion text, entities and metadata.",
        {"title": 1, "inclusion": 1, "entities": 1, "metadata": 1},
        usual_length=130,
    ),
    "inclusion": Bm25Index("ittc3 to ittc5: title and inclusion text.", {"title": 1, "inclusion": 1}, usual_length=95),
    "exclusion": Bm25Index("ittc3 to ittc5: exclusion text.", {"exclusion": 1}, usual_length=80),
    "heading": Bm25Index(
        "The reranker: titles and conditions.", {"title": 1, "conditions": 1, "official title": 0.5}, usual_length=19
    ),
    "subjects": Bm25Index("The reranker: the concepts in titles and conditions.", {"subjects": 1}, usual_length=4),
}
