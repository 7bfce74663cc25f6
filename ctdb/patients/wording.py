"""Facts in words, for the lines of a fact sheet and for `ctdb facts`."""

from dataclasses import asdict, replace

from ctdb.language.facts import DAYS_IN, Finding, Interval, Measurement
from ctdb.language.quantities import VARIABLES


def age_words(years: Interval) -> str:
    if years.low is not None and years.high is not None:
        for unit, days in DAYS_IN.items():
            per_year = float(DAYS_IN["year"] / days)
            count = years.low * per_year
            if abs((years.high - years.low) * per_year - 1) < 0.01 and abs(count - round(count)) < 0.01:
                if unit == "month" and count >= 24:
                    whole, months = divmod(round(count), 12)
                    return f"{whole} years {_counted(months, unit)}"
                return _counted(round(count), unit)
    return f"{interval_words(years)} years"


def _counted(count: int, unit: str) -> str:
    return f"{count} {unit}{'' if count == 1 else 's'}"


def interval_words(values: Interval) -> str:
    low, high = (None if bound is None else f"{round(bound, 3):.10g}" for bound in (values.low, values.high))
    if low and high:
        return low if low == high else f"{low} to {'' if values.high_inclusive else 'under '}{high}"
    return f"{'≥' if values.low_inclusive else '>'} {low}" if low else f"{'≤' if values.high_inclusive else '<'} {high}"


def value_words(measurement: Measurement) -> str:
    unit = f"x {measurement.relative_to.upper()}" if measurement.relative_to else VARIABLES[measurement.variable].unit
    return f"{interval_words(measurement.value)} {unit}".strip()


def context_words(finding: Finding) -> str:
    flags = {**asdict(finding.context), "current": finding.current, "ended": finding.ended}
    words = [name for name, is_set in flags.items() if is_set] + sorted(finding.qualifiers)
    if finding.days_ago and not finding.current:
        low, high = (None if each is None else round(each) for each in (finding.days_ago.low, finding.days_ago.high))
        words.append(f"{interval_words(replace(finding.days_ago, low=low, high=high))} days ago")
    return ", ".join(words)
