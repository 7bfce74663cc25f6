"""Words for the abnormal values that a note gives only as numbers."""

from functools import cache

from ctdb.language.data import table
from ctdb.language.facts import Measurement
from ctdb.patient import Patient

_ADULT = 18


@cache
def _limits() -> dict[str, dict[str, str]]:
    return {row["variable"]: row for row in table("search_values")}


def implied_words(patient: Patient) -> dict[int, str]:
    """By the offset of the value. A child's normal values differ, so they imply nothing."""
    if is_child(patient):
        return {}
    return {each.evidence[0]: words for each in patient.measurements if (words := _words(each))}


def is_child(patient: Patient) -> bool:
    return patient.age_years is not None and (patient.age_years.low or 0) < _ADULT


def _words(measurement: Measurement) -> str | None:
    if measurement.relative_to or not (row := _limits().get(measurement.variable)):
        return None
    low, high = measurement.value.low, measurement.value.high
    if row["above"] and low is not None and low >= float(row["above"]):
        return row["high"]
    return row["low"] if row["below"] and high is not None and high < float(row["below"]) else None
