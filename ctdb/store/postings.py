"""What a batch of documents adds to, and takes from, the document frequencies and posting lists."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ctdb.store.indexes import DOCUMENT_BITS, INDEXES, LEVELS_PER_UNIT
from ctdb.store.sparse import unpack

Vectors = Mapping[str, bytes]
_TOP_LEVEL = 2 ** (31 - DOCUMENT_BITS) - 1


def posting_rows(batch: int, added: Mapping[int, Vectors], removed: Sequence[Vectors]) -> Iterator[tuple[object, ...]]:
    """Rows of ctdb_internal.postings. `added` is keyed by document id."""
    gained = {name: np.unique(_all_terms(list(added.values()), name), return_counts=True) for name in INDEXES}
    lost = {name: np.unique(_all_terms(removed, name), return_counts=True) for name in INDEXES}
    terms = np.unique(np.concatenate([found for found, _ in (*gained.values(), *lost.values())]))
    frequencies = np.zeros((len(terms), len(INDEXES)), np.int32)
    for column, name in enumerate(INDEXES):
        frequencies[np.searchsorted(terms, gained[name][0]), column] += gained[name][1]
        frequencies[np.searchsorted(terms, lost[name][0]), column] -= lost[name][1]

    keyed = np.sort(_keyed(added))
    ends = np.searchsorted(keyed >> 32, terms, side="right").tolist()
    entries = list(map(str, (keyed & 0xFFFFFFFF).tolist()))
    for term, counts, start, end in zip(terms.tolist(), frequencies.tolist(), [0, *ends], ends, strict=False):
        yield term, batch, *counts, "{" + ",".join(entries[start:end]) + "}"


def _all_terms(documents: Sequence[Vectors], name: str) -> NDArray[np.int32]:
    return unpack([vectors[name] for vectors in documents]).terms


def _keyed(documents: Mapping[int, Vectors]) -> NDArray[np.int64]:
    """Each entry below its term, so that one sort orders both."""
    main = unpack([vectors["main"] for vectors in documents.values()])
    ids = np.fromiter(documents, np.int64)[main.rows]
    levels = np.minimum(main.values * LEVELS_PER_UNIT, _TOP_LEVEL).astype(np.int64)
    return np.asarray(main.terms.astype(np.int64) << 32 | levels << DOCUMENT_BITS | ids)
