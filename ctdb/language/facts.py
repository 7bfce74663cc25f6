"""The typed facts that are read from criteria and notes."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal

Kind = Literal["inclusion", "exclusion"]
Logic = Literal["all", "any"]
Sex = Literal["FEMALE", "MALE"]
Span = tuple[int, int]
TimeUnit = Literal["year", "month", "week", "day", "hour", "minute"]

DAYS_IN: dict[TimeUnit, Fraction] = {
    "year": Fraction(1461, 4),
    "month": Fraction(1461, 48),
    "week": Fraction(7),
    "day": Fraction(1),
    "hour": Fraction(1, 24),
    "minute": Fraction(1, 1440),
}


@dataclass(frozen=True, slots=True)
class Interval:
    """A span of numbers; None is no bound. A single value has `low == high`."""

    low: float | None = None
    high: float | None = None
    low_inclusive: bool = True
    high_inclusive: bool = True


@lru_cache(maxsize=4096)
def in_years(count: float, unit: TimeUnit) -> float:
    """Rounded alike everywhere, so that 24 months in a note equals 2 years in a limit."""
    return round(float(Fraction(count) * DAYS_IN[unit] / DAYS_IN["year"]), 8)


@dataclass(frozen=True, slots=True)
class Age:
    """An age in completed units: 65 years lasts until the 66th birthday."""

    count: int
    unit: TimeUnit

    @property
    def years(self) -> Interval:
        return Interval(in_years(self.count, self.unit), in_years(self.count + 1, self.unit), high_inclusive=False)


@dataclass(frozen=True, slots=True)
class Criterion:
    """One item of the eligibility text. `logic` says, as written, how many of its children must apply."""

    kind: Kind
    position: int
    text: str
    parent: int | None = None
    logic: Logic = "all"
    cohort: str | None = None


@dataclass(frozen=True, slots=True)
class Mention:
    """Words that name a concept of the vocabulary."""

    start: int
    end: int
    text: str
    concept_id: str
    category: str


@dataclass(frozen=True, slots=True)
class Context:
    """What the words around a mention say of it. `personal` widens `family`: "personal or family history of"."""

    negated: bool = False
    family: bool = False
    historical: bool = False
    hypothetical: bool = False
    uncertain: bool = False
    personal: bool = False


@dataclass(frozen=True, slots=True)
class Finding:
    """A mention in a note, with what the note says of it.

    `ended` is true only when the note says that it is over ("ex-smoker", "resolved"), and `current` only when it says
    that it holds now. `days_ago` is when it last held. `evidence` spans the words that a reader needs to agree.
    """

    mention: Mention
    context: Context
    evidence: Span
    current: bool = False
    ended: bool = False
    days_ago: Interval | None = None
    qualifiers: frozenset[str] = frozenset()
    section: str | None = None

    @property
    def is_had(self) -> bool:
        """Whether the patient surely has it, or had it."""
        context = self.context
        return not (context.negated or context.family or context.hypothetical or context.uncertain)


@dataclass(frozen=True, slots=True)
class Comparison:
    """A numeric limit in a criterion, as written: `values` make the words true, whatever the heading.

    `values` is in the variable's unit, or in multiples of `relative_to`; it is None when the operator or the unit is
    in doubt. `name` spans the variable's name, and `limit` the operator, numbers, unit and the words for `sex`.
    """

    variable: str
    values: tuple[Interval, ...] | None
    name: Span
    limit: Span
    relative_to: Literal["uln", "lln"] | None = None
    sex: Sex | None = None


@dataclass(frozen=True, slots=True)
class Measurement:
    """A patient's value, in the variable's unit or in multiples of `relative_to`, with the note's own normal limits."""

    variable: str
    value: Interval
    evidence: Span
    relative_to: Literal["uln", "lln"] | None = None
    uln: float | None = None
    lln: float | None = None
