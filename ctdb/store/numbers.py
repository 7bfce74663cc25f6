"""Intervals as PostgreSQL takes them. Numbers go by their shortest decimal spelling, so 0.1 stays 0.1."""

from decimal import Decimal

from psycopg.types.range import NumericRange

from ctdb.language.facts import Interval


def number_literal(value: float | None) -> str | None:
    return None if value is None else repr(value).removesuffix(".0")


def range_literal(values: Interval) -> str:
    opening, closing = _brackets(values)
    return f"{opening}{number_literal(values.low) or ''},{number_literal(values.high) or ''}{closing}"


def numeric_range(values: Interval) -> NumericRange:
    low, high = (Decimal(bound) if bound else None for bound in map(number_literal, (values.low, values.high)))
    return NumericRange(low, high, "".join(_brackets(values)))


def _brackets(values: Interval) -> tuple[str, str]:
    return "[" if values.low_inclusive else "(", "]" if values.high_inclusive else ")"
