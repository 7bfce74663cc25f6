"""Turn a limit's terms into intervals of one variable."""

import re
from typing import Literal, NamedTuple

from ctdb.language.facts import DAYS_IN, Interval, in_years
from ctdb.language.quantities.limits import Limit, Term
from ctdb.language.quantities.tokens import GRADE, Number
from ctdb.language.quantities.units import NO_UNIT, parse_unit
from ctdb.language.quantities.variables import in_own_unit, likely_unit, rounded, rules

Side = Literal["uln", "lln"]


class Extent(NamedTuple):
    """What a written number covers: a point, or up to the next one, as stage III reaches to stage IV."""

    low: float
    high: float
    closed: bool = True


_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6}
_CHILD_PUGH = {"a": Extent(5, 6), "b": Extent(7, 9), "c": Extent(10, 15)}
_SUBSTAGES = {None: (0, 1), "a": (0, 0.3), "b": (0.3, 0.6), "c": (0.6, 1), "d": (0.9, 1)}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d\d\d)+(?:\.\d+)?|[1-9]\d{0,2}(?:\.\d\d\d)+")
_DECIMAL = re.compile(r"\d{0,12}(?:[.,]\d{1,12})?")
_TIME_UNITS = {float(days * 86400): unit for unit, days in DAYS_IN.items()}
_LARGEST_MULTIPLE = 100


def readings(digits: str) -> list[float]:
    """What digits can mean, likeliest first: "1,500" is 1500 or 1.5, and "1.500" the reverse."""
    decimal = [float(digits.replace(",", "."))] if _DECIMAL.fullmatch(digits) else []
    if len(digits) < 5 or not _THOUSANDS.fullmatch(digits):
        return decimal
    return [float(digits.replace(",", "")), *decimal] if "," in digits else [*decimal, float(digits.replace(".", ""))]


def extent(variable: str, number: Number) -> Extent | None:
    if variable in ("age", "gestational_age"):
        return _completed(variable, number)
    if number.digits.islower() or variable == "cancer_stage":
        return _grade(variable, number) if rules(variable).better else None
    for value in readings(number.digits):
        if number.rest:
            count, unit = number.rest
            if unit == NO_UNIT and variable != "gleason":
                return None
            value += count * unit.size / number.unit.size
        if (converted := in_own_unit(variable, value, number.unit)) is not None:
            return Extent(converted, converted)
    return None


def _completed(variable: str, number: Number) -> Extent | None:
    """An age lasts until the next whole unit: 65 years until the 66th birthday."""
    count = next(iter(readings(number.digits)), None)
    if count is None or (in_own_unit(variable, count, number.unit) is None and count):
        return None
    unit = likely_unit(variable, count) if number.unit == NO_UNIT else number.unit
    if unit is None or unit.dimension != "time":
        return None
    if number.rest:
        smaller = parse_unit("day") if number.rest[1] == NO_UNIT else number.rest[1]
        count, unit = count * unit.size / smaller.size + number.rest[0], smaller
    if unit.size not in _TIME_UNITS:
        return None
    ends = (count, count + 1 if count.is_integer() or number.rest else count)
    if variable == "age":
        low, high = (in_years(end, _TIME_UNITS[unit.size]) for end in ends)
    else:
        low, high = (rounded(end * unit.size / parse_unit("week").size) for end in ends)
    return Extent(low, high, low == high)


def _grade(variable: str, number: Number) -> Extent | None:
    grade = GRADE.fullmatch(number.digits)
    if grade is None or number.unit != NO_UNIT:
        return None
    if grade["rank"] is None:
        points = _CHILD_PUGH.get(grade["letter"]) if variable == "child_pugh" else None
        return Extent(int(grade["digit"]), int(grade["digit"])) if points and grade["digit"] else points
    rank = _ROMAN.get(grade["rank"]) or int(grade["rank"])
    plausible = rules(variable).plausible
    if not plausible.hold(rank) or plausible.most > 6 or (grade["digit"] and not grade["letter"]):
        return None
    if variable not in ("cancer_stage", "ckd_stage"):
        return Extent(rank, rank)
    low, high = _SUBSTAGES[grade["letter"]]
    if grade["digit"]:
        low += (int(grade["digit"]) - 1) / 10
        high = low + 0.1
    if variable == "ckd_stage" and grade["letter"] == "b":
        high = 1
    return Extent(rounded(rank + low), rounded(rank + high), False)


def side_of(term: Term) -> Side | None:
    if term.normal != "normal":
        return "uln" if term.normal == "uln" else "lln" if term.normal else None
    multiple = next(iter(readings(term.number.digits)), 1) / (100 if term.number.unit.dimension == "percent" else 1)
    return "uln" if multiple > 1 or (multiple == 1 and term.operator in (">", "<=")) else "lln"


def term_extent(variable: str, term: Term) -> Extent | None:
    if not term.normal:
        if variable == "ckd_stage":
            return _grade(variable, term.number)
        return extent(variable, term.number)
    divisor = {"": 1, "percent": 100}.get(term.number.unit.dimension)
    multiples = [value / divisor for value in readings(term.number.digits)] if divisor else []
    return next((Extent(value, value) for value in multiples if 0 < value <= _LARGEST_MULTIPLE), None)


def _interval(variable: str, term: Term) -> Interval | None:
    covered = term_extent(variable, term)
    operator = term.operator
    if operator[:1] in ("b", "w"):
        better = rules(variable).better
        if not better:
            return None
        operator = (">" if (operator[0] == "b") == (better == "high") else "<") + "=" * operator.endswith("=")
    if covered is None:
        return None
    if operator == ">" and variable in ("age", "gestational_age"):
        # Writers differ on whether an 18-year-old is "over 18". An open bound at 18 fails them under neither heading.
        return Interval(covered.low, None, low_inclusive=False)
    if operator == ">":
        return Interval(covered.high, None, low_inclusive=not covered.closed)
    if operator == "<":
        return Interval(None, covered.low, high_inclusive=False)
    low, high = None if operator == "<=" else covered.low, None if operator == ">=" else covered.high
    return Interval(low, high, high_inclusive=covered.closed or high is None)


def intervals(variable: str, limit: Limit) -> tuple[Interval, ...] | None:
    """The values that make a limit true, taking a number with no operator as itself. None if it is in doubt."""
    if limit.opener == "doubt" or len({side_of(term) for term in limit.terms}) > 1:
        return None
    found: list[Interval] = []
    for choice in limit.choices:
        bounds = [interval for term in choice if (interval := _interval(variable, term))]
        if len(bounds) < len(choice):
            return None
        if len(bounds) == 2:
            bounds = _two_sided(variable, bounds, limit.opener)
        if not bounds:
            return None
        found += bounds
    return _merged(found, rules(variable).better != "") if len(found) > 1 else tuple(found)


def _two_sided(variable: str, bounds: list[Interval], opener: str) -> list[Interval]:
    above, below = bounds if bounds[0].high is None else bounds[::-1]
    if above.low is None or below.high is None:
        return []
    if above.low > below.high:
        if opener in ("either", "both"):
            return [below, above]
        # "Karnofsky 100-70" runs from best to worst.
        return [Interval(below.high, above.low)] if rules(variable).better == "high" else []
    if opener == "outside":
        return [
            Interval(None, above.low, high_inclusive=not above.low_inclusive),
            Interval(below.high, None, low_inclusive=not below.high_inclusive),
        ]
    return [] if opener == "either" else [Interval(above.low, below.high, above.low_inclusive, below.high_inclusive)]


def _merged(found: list[Interval], whole_steps: bool) -> tuple[Interval, ...]:
    """Neighbours on a scale become one interval: 0, 1 or 2 is 0 to 2."""
    ordered = sorted(found, key=lambda interval: -1 if interval.low is None else interval.low)
    merged = ordered[:1]
    for interval in ordered[1:]:
        last = merged[-1]
        step = 1 if whole_steps and last.high_inclusive and interval.low_inclusive else 0
        touches = last.high_inclusive or interval.low_inclusive
        if last.high is None:
            break
        if interval.low is not None and (interval.low > last.high + step or not touches):
            merged.append(interval)
        elif interval.high is None or interval.high >= last.high:
            merged[-1] = Interval(last.low, interval.high, last.low_inclusive, interval.high_inclusive)
    return tuple(merged)
