"""Search terms that are not words: the ITTC paper's entities and metadata, spelled alike for trials and patients."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ctdb.language.facts import Interval, Measurement, Sex
from ctdb.language.quantities import VARIABLES
from ctdb.language.requirements.results import Range

# What a patient is seen for. A trial's drugs and tests say what it does, not whom it is for.
SUBJECT_CATEGORIES = ("condition", "symptom", "procedure", "state", "behaviour", "biomarker")

_AGE_BANDS = (0, 1, 6, 12, 18, 40, 65, 80, 200)
_MULTIPLES_OF_NORMAL = {"uln": (0, 1, 3, 10**6), "lln": (0, 1, 10**6)}


def entity_mark(concept_id: str, negated: bool) -> str:
    return f"neg:{concept_id}" if negated else concept_id


def age_marks(years: Interval) -> list[str]:
    return [f"age:{band}" for band in _bands([years], _AGE_BANDS)]


def sex_marks(sex: Sex | str) -> list[str]:
    return ["sex:FEMALE", "sex:MALE"] if sex == "ALL" else [f"sex:{sex}"]


def range_marks(limit: Range) -> list[str]:
    return _lab_marks(limit.comparison.variable, limit.allowed or (), limit.comparison.relative_to)


def measurement_marks(measurement: Measurement) -> list[str]:
    return _lab_marks(measurement.variable, [measurement.value], measurement.relative_to)


def _lab_marks(name: str, values: Sequence[Interval], relative_to: str | None) -> list[str]:
    """The variable, and each band around its limits of normal that the values reach."""
    if name == "age":
        return []
    marks = [f"lab:{name}"]
    for side, usual in (("uln", VARIABLES[name].uln), ("lln", VARIABLES[name].lln)):
        if relative_to == side:
            normal = 1.0
        elif relative_to is None and usual and usual.low and usual.high:
            normal = (usual.low + usual.high) / 2
        else:
            continue
        edges = [multiple * normal for multiple in _MULTIPLES_OF_NORMAL[side]]
        marks += [f"lab:{name}:{side}:{band}" for band in _bands(values, edges)]
    return marks


def _bands(values: Iterable[Interval], edges: Sequence[float]) -> Iterator[int]:
    for band, (low, high) in enumerate(pairwise(edges)):
        if any(_reaches(value, low, high) for value in values):
            yield band


def _reaches(value: Interval, low: float, high: float) -> bool:
    starts_before_end = value.low is None or value.low < high
    return starts_before_end and (value.high is None or value.high > low or value.low == low)
