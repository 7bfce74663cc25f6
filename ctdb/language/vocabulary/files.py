"""The two shipped tries, which tools/build_vocabulary.py writes."""

from functools import cache
from typing import Any

import marisa_trie

from ctdb.language.data import FOLDER

NAMES = "vocabulary_names.marisa"  # key -> [[concept id, category, spelling, near, unless], ...]
CONCEPTS = "vocabulary_concepts.marisa"  # concept id -> [category, parents, names]


@cache
def trie(name: str) -> Any:
    """Memory-mapped, so that it opens at once and worker processes share it."""
    return marisa_trie.BytesTrie().mmap(str(FOLDER / name))
