"""Arithmetic on sorted, disjoint intervals."""

from collections.abc import Sequence
from math import inf

from ctdb.language.facts import Interval


def complement(values: Sequence[Interval]) -> tuple[Interval, ...]:
    gaps = []
    low, low_inclusive = None, True
    for each in sorted(values, key=lambda each: -inf if each.low is None else each.low):
        gap = Interval(low, each.low, low_inclusive, not each.low_inclusive)
        if each.low is not None and not _is_empty(gap):
            gaps.append(gap)
        if each.high is None:
            return tuple(gaps)
        if low is None or each.high >= low:
            low, low_inclusive = each.high, not each.high_inclusive
    return (*gaps, Interval(low, None, low_inclusive))


def overlap(sets: Sequence[Sequence[Interval]]) -> bool:
    """Whether some number is in every set."""
    return bool(complement([gap for values in sets for gap in complement(values)]))


def _is_empty(values: Interval) -> bool:
    if values.low is None or values.high is None:
        return False
    return values.low > values.high or (
        values.low == values.high and not (values.low_inclusive and values.high_inclusive)
    )
