"""Concepts and their is-a links."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType

import orjson

from ctdb.errors import CtdbError
from ctdb.language.vocabulary.files import CONCEPTS, trie


@dataclass(frozen=True, slots=True)
class Concept:
    """One meaning. Whoever has it has each of its `parents`."""

    id: str
    name: str
    category: str
    parents: tuple[str, ...]


def _read(concept_id: str) -> tuple[Concept, tuple[str, ...]]:
    records = trie(CONCEPTS).get(concept_id)
    if not records:
        raise CtdbError(f"The vocabulary has no concept {concept_id!r}.")
    category, parents, names = orjson.loads(records[0])
    return Concept(concept_id, names[0], category, tuple(parents)), tuple(names)


@cache
def concept(concept_id: str) -> Concept:
    return _read(concept_id)[0]


def concepts() -> Iterator[Concept]:
    """Every concept, in the order of the ids."""
    return (_read(concept_id)[0] for concept_id in sorted(trie(CONCEPTS).keys()))


def synonyms(concept_id: str) -> tuple[str, ...]:
    """A concept's few plainest names, its own first."""
    return _read(concept_id)[1]


@cache
def ancestors(concept_id: str) -> Mapping[str, int]:
    """The fewest is-a steps to each concept above this one, and 0 to itself."""
    distances = {concept_id: 0}
    for parent in concept(concept_id).parents:
        for above, steps in ancestors(parent).items():
            distances[above] = min(steps + 1, distances.get(above, steps + 1))
    return MappingProxyType(distances)
