"""A criterion as typed rows.

What a criterion asks is kept as clauses: it passes when each clause has a part that passes, and fails when some clause
has only parts that fail. A part is an entity, a range, the criterion's list of children, or words not understood.
Each part carries a bit mask of the clauses that it is in, so that SQL judges a criterion with one aggregate.
"""

from typing import Literal

from msgspec import Struct

from ctdb.language.facts import Comparison, Context, Criterion, Interval, Mention, Sex

Subject = Literal["patient", "family", "either", "allergy"]


class Scope(Struct, frozen=True):
    """Which of a patient's findings count as the thing that a mention names."""

    subject: Subject = "patient"
    ever: bool = False
    within_days: float | None = None
    qualifiers: tuple[str, ...] = ()
    except_concepts: tuple[str, ...] = ()
    sex: Sex | None = None


class Entity(Struct, frozen=True):
    mention: Mention
    context: Context
    wanted: bool | None = None
    required: bool | None = None
    scope: Scope = Scope()
    clauses: int = 0


class Range(Struct, frozen=True):
    comparison: Comparison
    allowed: tuple[Interval, ...] | None
    sex: Sex | None = None
    decisive: bool = False
    clauses: int = 0


class Requirement(Struct, frozen=True):
    criterion: Criterion
    entities: tuple[Entity, ...] = ()
    ranges: tuple[Range, ...] = ()
    clauses: int = 1
    open_clauses: int = 1
    child_clauses: int = 0
    needs_all_children: bool = True
