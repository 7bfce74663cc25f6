"""Lengths of time: "6 months", "three years", "4-6 weeks"."""

import re
from dataclasses import dataclass

from ctdb.language.facts import DAYS_IN, Interval, TimeUnit

_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_ONES = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split(), 1)}
_TENS = {
    word: 10 * value
    for value, word in enumerate(("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"), 2)
}
_VAGUE: dict[str, tuple[float, float | None]] = {
    "a": (1, 1),
    "an": (1, 1),
    "half a": (0.5, 0.5),
    "half an": (0.5, 0.5),
    "a couple of": (2, 3),
    "a couple": (2, 3),
    "couple of": (2, 3),
    "a few": (2, 6),
    "few": (2, 6),
    "several": (2, 10),
    "many": (3, None),
}
UNITS: dict[str, TimeUnit] = {
    **dict.fromkeys(("year", "years", "yr", "yrs", "y"), "year"),
    **dict.fromkeys(("month", "months", "mo", "mos", "mth", "mths"), "month"),
    **dict.fromkeys(("week", "weeks", "wk", "wks"), "week"),
    **dict.fromkeys(("day", "days", "d"), "day"),
    **dict.fromkeys(("hour", "hours", "hr", "hrs", "h"), "hour"),
    **dict.fromkeys(("minute", "minutes", "min", "mins"), "minute"),
}

_WORD_NUMBER = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(list(_ONES)[:9])}))?|{'|'.join(_ONES)})\b"
NUMBER = rf"(?:\d{{1,4}}(?:\.\d{{1,2}}|,\d(?!\d))?|{_WORD_NUMBER})"  # 6, 1.5, twenty-one
UNIT = rf"(?:{'|'.join(UNITS)})\b"
_REPEATED = r"(?: ?\(\w{1,12}\))?"  # six (6) months
_COUNT = rf"(?P<low>{NUMBER}){_REPEATED}(?:(?: ?- ?| to | or |- to )(?P<high>{NUMBER}){_REPEATED})?"
_DURATION = re.compile(
    rf"(?<![\w.,/])(?:{_COUNT}[ -]{{0,2}}|(?P<vague>{'|'.join(_VAGUE)}) )"
    rf"(?:(?:calendar|consecutive|full|more) )?(?P<unit>{UNIT})(?P<half> and a half)?",
    re.I,
)
_HAS_UNIT = re.compile(r"year|month|week|day|hour|min|yr|mo|mth|wk|hr|\d[ -]?[ydh]\b")
_AGE_AFTER = re.compile(r"[ -]{0,2}(?:old\b|of age\b|(?:or|and) (?:older|younger)\b|[/.]o\b)", re.I)
_AGE_BEFORE = re.compile(r"\b(?:aged?|ages|older than|younger than)\b(?: of| is| between| from)?[ :<>=≤≥]{0,5}$", re.I)
_RATE_BEFORE = re.compile(r"\b(?:times|once|twice|packs?|drinks?|cigarettes|mg|hours|days) $", re.I)  # twice a day


@dataclass(frozen=True, slots=True)
class Duration:
    start: int
    end: int
    days: Interval


def number(text: str) -> float:
    """The value of what `NUMBER` matches."""
    if text[0].isdigit():
        return float(text.replace(",", "."))
    return sum(_ONES.get(word) or _TENS[word] for word in re.split("[ -]", text.lower()))


def find_durations(text: str) -> list[Duration]:
    """Ages ("3 days old") and rates ("twice a day") are left out. "Several weeks" is a wide interval."""
    if not _HAS_UNIT.search(text.lower()):
        return []
    return [duration for found in _DURATION.finditer(text) if (duration := _duration(text, found))]


def _duration(text: str, found: re.Match[str]) -> Duration | None:
    start, end = found.span()
    before = max(0, start - 24)
    if not found[0].isascii() or _AGE_AFTER.match(text, end) or _AGE_BEFORE.search(text, before, start):
        return None
    if found["vague"]:
        if len(found["unit"]) == 1 or _RATE_BEFORE.search(text, before, start):
            return None
        low, high = _VAGUE[found["vague"].lower()]
    else:
        low, high = sorted((number(found["low"]), number(found["high"] or found["low"])))
    extra, days = (0.5 if found["half"] else 0), float(DAYS_IN[UNITS[found["unit"].lower()]])
    return Duration(start, end, Interval((low + extra) * days, None if high is None else (high + extra) * days))
