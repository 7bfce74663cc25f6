"""The variables that are read, each in one unit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from ctdb.language.data import table
from ctdb.language.facts import Interval
from ctdb.language.quantities.units import NO_UNIT, Unit, parse_unit


@dataclass(frozen=True, slots=True)
class Variable:
    """`uln` and `lln` span the limits of normal that laboratories commonly use. Scores have the unit ""."""

    name: str
    label: str
    unit: str
    loinc: str | None
    uln: Interval | None
    lln: Interval | None


class Bounds(NamedTuple):
    least: float
    most: float

    def hold(self, value: float) -> bool:
        return self.least <= value <= self.most


class Rules(NamedTuple):
    """How a variable's numbers are read. `better` is "low" or "high" on a scale, and "" otherwise."""

    plausible: Bounds
    bare: tuple[tuple[Unit, Bounds], ...]
    factor_and_offset: dict[str, tuple[float, float]]
    better: str


def _bounds(cell: str) -> Bounds:
    return Bounds(*map(float, cell.split("..")))


def _normal_limit(cell: str) -> Interval | None:
    return Interval(*_bounds(cell)) if cell else None


ROWS = {row["name"]: row for row in table("variables")}
VARIABLES: Mapping[str, Variable] = MappingProxyType(
    {
        name: Variable(
            name, row["label"], row["unit"], row["loinc"] or None, _normal_limit(row["uln"]), _normal_limit(row["lln"])
        )
        for name, row in ROWS.items()
    }
)


@cache
def rules(variable: str) -> Rules:
    row = ROWS[variable]
    own, plausible = parse_unit(row["unit"]), _bounds(row["plausible"])
    conversions = {own.dimension: (1 / own.size, 0.0)}
    for conversion in filter(None, row["conversions"].split("; ")):
        words, _, formula = conversion.partition(" * ")
        factor, _, offset = formula.partition(" + ")
        unit = parse_unit(words)
        conversions[unit.dimension] = (float(factor) / unit.size, float(offset or 0))
    choices = [choice.split() for choice in row["bare"].split("; ") if choice not in ("", "-")]
    bare = tuple((parse_unit(words), _bounds(bounds)) for words, bounds in choices)
    return Rules(plausible, bare if row["bare"] else ((own, plausible),), conversions, row["better"])


def rounded(value: float) -> float:
    """Six significant digits, so that one limit in two units compares equal."""
    return float(f"{value:.6g}")


def takes(variable: str, unit: Unit) -> bool:
    return unit.dimension in rules(variable).factor_and_offset


def likely_unit(variable: str, number: float) -> Unit | None:
    """The only unit in which a bare number is plausible."""
    return next((unit for unit, bounds in rules(variable).bare if bounds.hold(number) or number == 0), None)


def in_own_unit(variable: str, number: float, unit: Unit) -> float | None:
    """None when the unit does not fit, or when no patient could have the value, which means a slip in the unit."""
    known = rules(variable)
    if not unit.dimension:
        number, unit = number * unit.size, NO_UNIT  # 100K
    written = likely_unit(variable, number) if unit == NO_UNIT else unit
    if written is None or written.dimension not in known.factor_and_offset:
        return None
    factor, offset = known.factor_and_offset[written.dimension]
    value = rounded(number * written.size * factor + offset)
    return value if known.plausible.hold(value) or (value == 0 and known.plausible.least < 0.1) else None


def convert(variable: str | Variable, value: float, unit: str | None) -> float | None:
    """A value in the variable's own unit, or None if it is in doubt. `unit` is plain, a UCUM code, or absent."""
    return in_own_unit(variable if isinstance(variable, str) else variable.name, value, parse_unit(unit or ""))
