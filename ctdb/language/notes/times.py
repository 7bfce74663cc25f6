"""The words of a note that say how long ago something was."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ctdb.language.context.phrases import Phrases
from ctdb.language.data import table
from ctdb.language.durations import NUMBER, find_durations, number
from ctdb.language.facts import DAYS_IN, Interval
from ctdb.language.notes.dates import find_dates, note_date

_YEAR = float(DAYS_IN["year"])
# People round: "6 months ago" must not decide a limit of 6 months.
_ROUNDING, _ROUGH_ROUNDING = 0.05, 0.25

_AGO = re.compile(r" (?:ago|back|earlier|previously|prior to (?:admission|presentation|this visit))\b", re.I)
_SINCE_EVENT = re.compile(r" (?:s/p|status post|post|out from)\b", re.I)  # is 3 weeks post CABG
_WINDOW = re.compile(r"\b(?:in|within|over|during) (?:the )?(?:last|past|previous) \Z", re.I)
_LASTING = re.compile(r"\b(?:for|x) ?(?:the (?:last|past) |about |over )?\Z", re.I)
_HISTORY = re.compile(r" (?:history|hx)\b", re.I)
_BOUND = re.compile(
    r"(?:(?P<least>\b(?:over|more than|at least) |> ?)|(?P<most>\b(?:less than|under) |< ?)"
    r"|\b(?:about|around|approximately|roughly|nearly|almost|some) |~ ?)\Z",
    re.I,
)
_UNTIL = re.compile(r" ?- ?| (?:to|through|until) ", re.I)
_UNTIL_NOW = re.compile(r"(?: ?- ?| to )(?:present|now|current|ongoing)\b", re.I)
_LIFE_STAGES: dict[str, tuple[float, float]] = {
    "birth": (0, 0.1),
    "infan": (0, 2),
    "baby": (0, 2),
    "toddler": (1, 4),
    "child": (0, 18),
    "teen": (13, 20),
    "adoles": (10, 20),
}
_AT_AGE = re.compile(
    rf"\b(?:(?:at|since) (?:the )?age (?:of )?|when s?he was )(?P<age>{NUMBER})\b(?![ -](?:day|week|month|mo\b))"
    rf"|\b(?:as an?|in|during|since|at) (?P<stage>{'|'.join(_LIFE_STAGES)})(?:hood|t|cy|ager|cent|cence)?\b"
    r"|(?<!man )(?<!male )(?<!is )\bin (?:his|her) (?:(?:early|mid|late)[ -])?(?P<decade>[2-8]0)'?s\b",
    re.I | re.A,
)


@dataclass(frozen=True, slots=True)
class Time:
    """`days_ago` is None for a past time that cannot be placed, and for one that is `lasting` ("for 3 years")."""

    start: int
    end: int
    days_ago: Interval | None
    lasting: bool = False
    until_now: bool = False


@cache
def _named_times() -> Phrases[Interval]:
    rows = table("note_times")
    return Phrases(
        (row["phrase"], Interval(float(row["low"]), float(row["high"]) if row["high"] else None)) for row in rows
    )


def _rounded(days: Interval, bound: re.Match[str] | None) -> Interval:
    if bound and bound["least"]:
        return Interval(days.low, None, low_inclusive=False)
    if bound and bound["most"]:
        return Interval(0, days.high)
    share = _ROUGH_ROUNDING if bound else _ROUNDING
    return Interval(round((days.low or 0) * (1 - share), 2), days.high and round(days.high * (1 + share), 2))


def _from_durations(note: str) -> Iterator[Time]:
    for duration in find_durations(note):
        start, end = duration.start, duration.end
        before = max(0, start - 24)
        if ago := _AGO.match(note, end) or _SINCE_EVENT.match(note, end):
            bound = _BOUND.search(note, before, start)
            yield Time(bound.start() if bound else start, ago.end(), _rounded(duration.days, bound))
        elif window := _WINDOW.search(note, before, start):
            yield Time(window.start(), end, Interval(0, duration.days.high))
        elif lasting := _LASTING.search(note, before, start):
            yield Time(lasting.start(), end, None, lasting=True)
        elif history := _HISTORY.match(note, end):
            yield Time(start, history.end(), None, lasting=True)


def _from_ages(note: str, age: Interval | None) -> Iterator[Time]:
    for found in _AT_AGE.finditer(note):
        if found["stage"]:
            low, high = _LIFE_STAGES[found["stage"].lower()]
        else:
            low = number(found["age"] or found["decade"])
            high = low + (1 if found["age"] else 10)
        days = None
        if age and age.low is not None and (age.high is None or age.high > low):
            days = Interval(max(0, age.low - high) * _YEAR, age.high and (age.high - low) * _YEAR)
        yield Time(*found.span(), days)


def _from_dates(note: str) -> Iterator[Time]:
    dates = find_dates(note)
    today = note_date(note, dates)
    start = None
    for each, following in zip(dates, [*dates[1:], None], strict=False):
        start = each.start if start is None else start
        if following and _UNTIL.fullmatch(note, each.end, following.start):
            continue  # of "2015-2017", the end says when it last held
        days = None
        if today and each.first <= today.last:
            days = Interval(max(0, (today.first - each.last).days), (today.last - each.first).days)
        still = _UNTIL_NOW.match(note, each.end)
        yield Time(start, still.end(), None, lasting=True, until_now=True) if still else Time(start, each.end, days)
        start = None


def find_times(note: str, age: Interval | None) -> list[Time]:
    """In the order of the note, with no overlaps. The patient's age places "at age 12"."""
    named = (Time(start, end, days) for start, end, (days, *_) in _named_times().find(note))
    found = (*_from_durations(note), *_from_ages(note, age), *_from_dates(note), *named)
    times: list[Time] = []
    for time in sorted(found, key=lambda time: (time.start, -time.end)):
        if not times or time.start >= times[-1].end:
            times.append(time)
    return times
