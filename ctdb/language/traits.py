"""What kind of thing a concept is, for reasoning about time and overlap."""

from dataclasses import dataclass
from functools import cache

from ctdb.language.data import table
from ctdb.language.vocabulary import ancestors, concept, find_mentions

CANCER = "CTDB:cancer"
METASTASIS = "CTDB:metastasis"
# The qualifier of a cancer that is not the patient's main one.
SECOND_CANCER = "second-primary"


def is_a(narrow: str, broad: str) -> bool:
    return broad in ancestors(narrow)


def are_siblings(one: str, other: str) -> bool:
    return not set(concept(one).parents).isdisjoint(concept(other).parents)


def named(names: str) -> list[str]:
    """The concepts of a table's cell. A name that the vocabulary lacks fails a test, and is passed over here."""
    return [found[0].concept_id for name in names.split("|") if len(found := find_mentions(name)) == 1]


@cache
def is_kind(concept_id: str, names: str) -> bool:
    return any(is_a(concept_id, each) for each in named(names))


@dataclass(frozen=True, slots=True)
class Trait:
    kinds_of: frozenset[str]
    exactly: frozenset[str]
    but_not: frozenset[str]


@cache
def trait(name: str) -> Trait:
    """concept_traits.tsv explains each one."""
    row = next(row for row in table("concept_traits") if row["trait"] == name)
    return Trait(*(frozenset(named(row[column])) for column in ("kinds_of", "exactly", "but_not")))


@cache
def ruled_out_by(concept_id: str) -> list[str]:
    """What a patient who has the concept cannot also have."""
    rows = (named(row["names"]) for row in table("exclusive_concepts"))
    own = ancestors(concept_id)
    return [other for row in rows if any(each in own for each in row) for other in row if other not in own]


@cache
def has_trait(concept_id: str, name: str) -> bool:
    above, found = ancestors(concept_id), trait(name)
    return concept_id in found.exactly or (not found.kinds_of.isdisjoint(above) and found.but_not.isdisjoint(above))
