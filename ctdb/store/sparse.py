"""pgvector's binary form of a sparse vector, to and from NumPy."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctdb.store.indexes import DIMENSIONS

_HEADER = struct.Struct(">iii")  # dimensions, entries, unused
_MOST_TERMS = 16_000  # all that a sparsevec holds


@dataclass(frozen=True, slots=True)
class SparseRows:
    """Vectors as the rows of one matrix: an entry is a row, a term and a value."""

    height: int
    rows: NDArray[np.intp]
    terms: NDArray[np.int32]
    values: NDArray[np.float32]

    def columns(self, terms: NDArray[np.int32]) -> NDArray[np.float64]:
        """The dense matrix of some terms, which must be ascending."""
        matrix = np.zeros((self.height, len(terms)))
        # Nearly all entries are of other terms, and a table of low bits rules them out faster than a search.
        wanted = np.zeros(1 << 16, bool)
        wanted[terms & 0xFFFF] = True
        entries = np.flatnonzero(wanted[self.terms & 0xFFFF])
        places = np.searchsorted(terms, self.terms[entries]) % max(len(terms), 1)
        found = terms[places] == self.terms[entries]
        matrix[self.rows[entries[found]], places[found]] = self.values[entries[found]]
        return matrix

    def sums(self) -> NDArray[np.float64]:
        return np.bincount(self.rows, self.values, self.height).astype(float)

    def sizes(self) -> NDArray[np.float64]:
        return np.bincount(self.rows, minlength=self.height).astype(float)


def pack(terms: NDArray[np.int32], values: NDArray[np.float64]) -> bytes:
    """A vector too large for pgvector keeps its highest values."""
    if len(terms) > _MOST_TERMS:
        kept = np.lexsort((terms, -values))[:_MOST_TERMS]
        terms, values = terms[kept], values[kept]
    order = terms.argsort()
    header = _HEADER.pack(DIMENSIONS, len(terms), 0)
    return b"".join((header, terms[order].astype(">i4").tobytes(), values[order].astype(">f4").tobytes()))


def unpack(vectors: Sequence[bytes]) -> SparseRows:
    middles = [(len(vector) + _HEADER.size) // 2 for vector in vectors]
    terms = b"".join([vector[_HEADER.size : middle] for vector, middle in zip(vectors, middles, strict=True)])
    values = b"".join([vector[middle:] for vector, middle in zip(vectors, middles, strict=True)])
    return SparseRows(
        len(vectors),
        np.repeat(np.arange(len(vectors)), (np.array(middles, int) - _HEADER.size) // 4),
        np.frombuffer(terms, ">i4").astype(np.int32),
        np.frombuffer(values, ">f4").astype(np.float32),
    )
