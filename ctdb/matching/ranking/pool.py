"""The few hundred trials that the first stage finds, with what the reranker reads of them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import starmap
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from ctdb.errors import CtdbError
from ctdb.language.vocabulary import ancestors
from ctdb.matching.options import Options
from ctdb.matching.ranking.query import Bag
from ctdb.matching.ranking.weights import Floats
from ctdb.matching.results import Hit
from ctdb.patient import Patient
from ctdb.store.connection import driver
from ctdb.store.numbers import range_literal
from ctdb.store.sparse import SparseRows, unpack

_FOUND = """ctdb_internal.retrieve(
    %(terms)s::integer[], %(weights)s::real[], %(top)s::integer, %(statuses)s::text[], %(age)s::numrange, %(sex)s::text,
    filters => %(filters)s::jsonb
) AS found"""
_HITS = f"SELECT * FROM {_FOUND}".encode()
_IN_ORDER = f'FROM {_FOUND}, ctdb_internal.profile(nct_id) ORDER BY score DESC, nct_id COLLATE "C"'
_PROFILES = f"SELECT nct_id, profile.* {_IN_ORDER}".encode()
_BRIEF_PROFILES = f"SELECT nct_id, main, subjects, conditions {_IN_ORDER}".encode()
_NAMED = b"SELECT nct_id, profile.* FROM unnest(%s::text[]) AS nct_id, ctdb_internal.profile(nct_id)"


class Profile(NamedTuple):
    """The vectors are in pgvector's binary form. `conditions` and `required` are concept ids, spaced."""

    nct_id: str
    main: bytes
    subjects: bytes
    conditions: str
    # A brief profile ends here.
    heading: bytes = b""
    inclusion: bytes = b""
    exclusion: bytes = b""
    entities: bytes = b""
    required: str = ""
    limits: int = 0
    oldest_age: float = 0
    observational: bool = False


class Pool:
    def __init__(self, profiles: Sequence[Profile]) -> None:
        self.profiles = profiles
        self.nct_ids = [each.nct_id for each in profiles]
        self._indexes: dict[str, SparseRows] = {}

    def __len__(self) -> int:
        return len(self.profiles)

    def __getitem__(self, index: str) -> SparseRows:
        if index not in self._indexes:
            self._indexes[index] = unpack([getattr(each, index) for each in self.profiles])
        return self._indexes[index]

    def bm25(self, index: str, bag: Bag) -> Floats:
        return self[index].columns(bag.terms) @ bag.impacts

    def marked(self, index: str, terms: Sequence[int]) -> Floats:
        """A column for each term, in the order given."""
        distinct, places = np.unique(np.array(terms, np.int32), return_inverse=True)
        return self[index].columns(distinct)[:, places]

    @cached_property
    def conditions(self) -> dict[str, list[int]]:
        """The trials that study each concept."""
        trials: dict[str, list[int]] = {}
        for row, profile in enumerate(self.profiles):
            for concept_id in dict.fromkeys(profile.conditions.split()):
                trials.setdefault(concept_id, []).append(row)
        return trials


@cache
def lineage(concept_id: str) -> Mapping[str, int]:
    """Like `ancestors`, but empty for a concept of a trial that was loaded with another vocabulary."""
    with suppress(CtdbError):
        return ancestors(concept_id)
    return {}


def find_hits(connection: Connection, patient: Patient, options: Options, bag: Bag) -> list[Hit]:
    arguments = _arguments(patient, options, bag, options.top)
    return [Hit(*row) for row in driver(connection).execute(_HITS, arguments, binary=True)]


def find_profiles(
    connection: Connection, patient: Patient, options: Options, bag: Bag, top: int, brief: bool = False
) -> list[Profile]:
    """The best `top` by BM25, in order."""
    arguments = _arguments(patient, options, bag, top)
    rows = driver(connection).execute(_BRIEF_PROFILES if brief else _PROFILES, arguments, binary=True).fetchall()
    return list(starmap(Profile, rows))


def named_profiles(connection: Connection, nct_ids: Sequence[str]) -> list[Profile]:
    """Of those that the database holds."""
    return list(map(Profile._make, driver(connection).execute(_NAMED, (list(nct_ids),), binary=True).fetchall()))


def _arguments(patient: Patient, options: Options, bag: Bag, top: int) -> dict[str, object]:
    bag = bag.strongest()
    filters_people = not options.any_age_and_sex
    return {
        "terms": bag.terms.tolist(),
        "weights": bag.weights.tolist(),
        "top": top,
        "statuses": options.status_list,
        "age": range_literal(patient.age_years) if filters_people and patient.age_years else None,
        "sex": patient.sex if filters_people else None,
        "filters": options.filters,
    }
