"""Formulas that say when a criterion passes, and their clause form."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import prod

from msgspec import Struct

from ctdb.language.facts import Comparison, Mention
from ctdb.language.requirements.results import Scope

# Clauses are bits of a bigint.
MOST_CLAUSES = 62


class Leaf(Struct, frozen=True, eq=False):
    """Passes when the words hold of the patient, if `wanted`; otherwise when they do not."""

    about: Mention | Comparison | None
    wanted: bool = True
    scope: Scope = Scope()


class Group(Struct, frozen=True):
    needs_all: bool
    parts: tuple["Formula", ...]


Formula = Leaf | Group

OPEN = Leaf(None)  # words not understood: never passes and never fails
CHILDREN = Leaf(None)  # the criterion's list
ALWAYS = Group(True, ())


def all_of(parts: Iterable[Formula]) -> Formula:
    return _group(True, parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _group(False, parts)


def both(forbidden: bool, parts: Iterable[Formula]) -> Formula:
    """Words joined by "and". To pass when they are forbidden, it is enough to escape one."""
    return _group(not forbidden, parts)


def either(forbidden: bool, parts: Iterable[Formula]) -> Formula:
    return _group(forbidden, parts)


def _group(needs_all: bool, parts: Iterable[Formula]) -> Formula:
    listed = tuple(parts)
    if not listed:
        return OPEN
    return listed[0] if len(listed) == 1 else Group(needs_all, listed)


def leaves(formula: Formula) -> Iterator[Leaf]:
    if isinstance(formula, Leaf):
        yield formula
    else:
        for part in formula.parts:
            yield from leaves(part)


def clauses(formula: Formula) -> list[frozenset[Leaf]]:
    """The conjunctive normal form. Whatever would need too many clauses becomes OPEN."""
    if isinstance(formula, Leaf):
        return [frozenset((formula,))]
    parts = [clauses(part) for part in formula.parts]
    if formula.needs_all:
        found = list(dict.fromkeys(clause for part in parts for clause in part))
        return found if len(found) <= MOST_CLAUSES else found[: MOST_CLAUSES - 1] + clauses(OPEN)
    if prod(map(len, parts)) > MOST_CLAUSES:
        return clauses(OPEN)
    return list(dict.fromkeys(frozenset().union(*chosen) for chosen in product(*parts)))
