"""Read the patient's latest value of each variable from a note."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ctdb.language.facts import Interval, Measurement
from ctdb.language.quantities.fitting import Link
from ctdb.language.quantities.limits import Limit
from ctdb.language.quantities.links import find_links
from ctdb.language.quantities.lookalikes import without_lookalikes
from ctdb.language.quantities.names import Passage, read_passage
from ctdb.language.quantities.timing import Time, when
from ctdb.language.quantities.units import NO_UNIT
from ctdb.language.quantities.values import intervals, readings, side_of, term_extent
from ctdb.language.quantities.variables import convert, likely_unit, rounded, rules

# (ULN 40), (normal: 10-40), ref < 5, (10-40)
_REFERENCE = re.compile(
    r"[fw]?[,(]{0,2}(?P<label>l?[NM](?:e?[NMl]){0,3})?[fe,]{0,2}(?P<numbers>o[nu]|[nu](?:[-t][nu])?)"
)
_NEXT_ITEM = re.compile(",e")  # "anemia[, a] 4/4 positive ANA"
_SPREAD = re.compile(
    r"\b(?:(?:no|non|not|without|negative for)\b[^.,;]{0,40}|(?P<stated>metasta|recurr|relaps|progress))", re.IGNORECASE
)


class _Reading(NamedTuple):
    measurement: Measurement
    time: Time


def find_measurements(note: str) -> list[Measurement]:
    """One value a variable, in the order of the cleaned note. The patient's age is not among them."""
    passage = without_lookalikes(read_passage(note))
    found: dict[str, list[_Reading]] = {}
    for reading in _readings(passage):
        found.setdefault(reading.measurement.variable, []).append(reading)
    latest = {variable: value for variable, values in found.items() if (value := _latest(values))}
    if "bmi" not in latest and "height" in latest and "weight" in latest:
        latest |= _bmi(latest["height"], latest["weight"])
    if stage := latest.pop("cancer_stage", None):
        latest |= _stage_today(passage, stage)
    return sorted(latest.values(), key=lambda measurement: measurement.evidence)


def _readings(passage: Passage) -> Iterator[_Reading]:
    reference_ends: dict[str, int] = {}
    for link in find_links(passage):
        limit = link.limit
        if link.variable == "age" or not limit.choices or limit.first < reference_ends.get(link.variable, 0):
            continue
        if link.name_token is not None and _NEXT_ITEM.fullmatch(passage.roles, link.name_token + 1, limit.first):
            continue
        time = when(passage, link)
        values = intervals(link.variable, _value_reached(passage, limit))
        if values is None or _is_another_scale(link.variable, values[0]):
            continue
        lln, uln, last = _reference(passage, link)
        reference_ends[link.variable] = last
        start = min(link.name[0], passage.tokens[limit.first].start)
        end = max(link.name[1], passage.tokens[last - 1].end)
        closes = passage.text.startswith(")", end) and passage.text.count("(", start, end) > passage.text.count(
            ")", start, end
        )
        evidence = (start, end + closes)
        value = _spanning(list(values))
        yield _Reading(Measurement(link.variable, value, evidence, side_of(limit.terms[0]), uln, lln), time)


def _is_another_scale(variable: str, value: Interval) -> bool:
    """ECOG 5 is death, so "PS 5" is a ventilator's setting. "Gleason 4" is a pattern or a grade group, not a sum."""
    return (variable == "ecog" and value.low == 5) or (variable == "gleason" and (value.high or 6) < 6)


def _value_reached(passage: Passage, limit: Limit) -> Limit:
    """The last number of "rose from 1.0 to 2.1" and of "fever up to 39"."""
    opening = passage.tokens[limit.first]
    moved = limit.opener == "from" and "d" in passage.roles[max(limit.first - 3, 0) : limit.first]
    if moved or passage.text[opening.start : opening.end].lower() == "up to":
        return limit._replace(choices=((limit.terms[-1]._replace(operator=""),),))
    return limit


def _reference(passage: Passage, link: Link) -> tuple[float | None, float | None, int]:
    """The note's own lower and upper limits of normal for a value, and the token after them."""
    found = _REFERENCE.match(passage.roles, link.limit.last)
    nothing = (None, None, link.limit.last)
    if found is None or rules(link.variable).better:
        return nothing
    if not found["label"] and (len(found["numbers"]) == 1 or found[0][0] == ","):
        return nothing
    tokens = passage.tokens[found.start() : found.end()]
    value = link.limit.terms[0]
    unit = value.number.unit
    if unit == NO_UNIT and not value.normal:
        unit = likely_unit(link.variable, readings(value.number.digits)[0]) or NO_UNIT
    numbers = [token.number for token in tokens if token.number]
    unit = unit if numbers[-1].unit == NO_UNIT else numbers[-1].unit
    terms = (value._replace(number=number._replace(unit=unit), normal="") for number in numbers)
    ends = [covered.low if (covered := term_extent(link.variable, term)) else None for term in terms]
    last = found.end() + ("(" in found[0] and passage.roles.startswith(")", found.end()))
    if len(ends) == 2:
        return ends[0], ends[1], last
    sides = {token.value[:1] for token in tokens if token.role in "No"}
    return ends[0] if sides & {"l", ">"} else None, ends[0] if sides & {"u", "<"} else None, last


def _spanning(values: list[Interval]) -> Interval:
    lowest = min(values, key=lambda value: (value.low is not None, value.low, not value.low_inclusive))
    highest = max(values, key=lambda value: (value.high is None, value.high, value.high_inclusive))
    return Interval(lowest.low, highest.high, lowest.low_inclusive, highest.high_inclusive)


def _latest(found: list[_Reading]) -> Measurement | None:
    """The value marked as current; failing that, an interval over all that may be."""
    candidates = [reading for reading in found if reading.time.kind == "now"] or [
        reading for reading in found if reading.time.kind in ("", "earlier")
    ]
    newest = max((reading.time for reading in candidates), key=lambda time: time.days, default=None)
    chosen = [reading.measurement for reading in candidates if newest and not newest.follows(reading.time)]
    if not chosen:
        return None
    last = next((value for value in reversed(chosen) if value.relative_to is None), chosen[-1])
    alike = [value for value in chosen if value.relative_to == last.relative_to]
    everything = [reading.measurement for reading in reversed(found)]
    return replace(
        last,
        value=_spanning([measurement.value for measurement in alike]),
        uln=last.uln or next((other.uln for other in everything if other.uln), None),
        lln=last.lln or next((other.lln for other in everything if other.lln), None),
    )


def _bmi(height: Measurement, weight: Measurement) -> dict[str, Measurement]:
    corners = [(weight.value.low, height.value.high), (weight.value.high, height.value.low)]
    low, high = (convert("bmi", rounded(kg / (cm / 100) ** 2), "kg/m2") if kg and cm else None for kg, cm in corners)
    if low is None or high is None:
        return {}
    first, second = sorted((height.evidence, weight.evidence))
    evidence = (first[0], second[1]) if second[0] - first[1] < 60 else weight.evidence
    return {"bmi": Measurement("bmi", Interval(low, high), evidence)}


def _stage_today(passage: Passage, stage: Measurement) -> dict[str, Measurement]:
    """A stage is given at diagnosis, so a cancer that has since spread or come back may be at any higher one."""
    if "C" not in passage.roles:
        return {}
    if any(found["stated"] for found in _SPREAD.finditer(passage.text)) and (stage.value.low or 0) < 4:
        stage = replace(stage, value=Interval(stage.value.low, 5, high_inclusive=False))
    return {"cancer_stage": stage}
