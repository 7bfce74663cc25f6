"""Every age that a note states, whoever it belongs to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ctdb.language.durations import NUMBER, UNIT, UNITS, number
from ctdb.language.facts import Age, Interval, TimeUnit, in_years

_OLDEST = 125
_DECADES = {
    word: 10 * value
    for value, word in enumerate(
        ("twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties"), 2
    )
}
_STAGES = {"newborn": 29 / 365.25, "neonate": 29 / 365.25, "infant": 2.0}

_MORE = rf"(?:,?[ -](?:and[ -])?(?P<more>{NUMBER})[ -]?(?P<smaller>{UNIT}))?"  # 66 years[ and 1 month]
_AMOUNT = rf"(?P<count>{NUMBER})(?:[ -]{{0,2}}(?P<unit>{UNIT}){_MORE})?"
_NOT_A_MEASURE = r"(?![\w/%+]|[.,-]\d| ?(?:%|kg|lbs?|cm|mg|to \d|or (?:older|over)))"
_SHORT_OLD = r"y[./ ]?o\.?|(?P<unit>[mdw])/o"  # yo, y.o., m/o
_YEARS_THEN_SEX = r"y(?:rs?|ears?)?(?=[ ,]{0,2}(?:[MF]|male|female|man|woman)\b)"  # 45[ yr] male
_NAME = r"(?:(?:Mrs?|Ms|Miss)\.? [\w' -]{1,30}|male|female|man|woman)"
_FORMS = {
    "field": rf"(?:^|(?<=[\n|,;(])|(?<=\. )|(?<=  ))[ *-]{{0,3}}(?:patient(?:'s)? |current )?age(?:/(?:sex|gender))?"
    rf"(?: \(years\))?[ *]{{0,3}}[:=\t][ \t*]{{0,8}}{_AMOUNT}(?![\d%])",  # Age: 39
    "old": rf"(?<![\w.,/]){_AMOUNT}(?(unit)|(?!))\.?[ -]{{1,3}}(?:old\b|of age\b)",  # 3-day-old
    "short": rf"(?<![\w.,/])(?P<count>\d{{1,3}})[ -]?(?:{_SHORT_OLD}|{_YEARS_THEN_SEX})(?=[MF]?\b|\W)",  # 58yo
    "letter": r"(?:^|(?<=\n)|(?<=\b[Aa] )|(?<=[:,.] )|(?<=\bis )|(?<=\bPt )|(?<=\bThis )|(?<=\())"
    r"(?P<count>\d{1,3})(?= ?/?(?-i:[MF])\b(?![/-]\w))",  # 74M
    "aged": rf"\b(?:aged?|(?:s?he|patient|pt|who) is(?: now)?) {_AMOUNT}{_NOT_A_MEASURE}",  # aged 66
    "apposed": rf"^{_NAME}(?:, | \()(?P<count>\d{{1,3}})(?: (?P<unit>years|yrs))?(?=[,).])",  # Mr. Lee, 67,
    "decade": rf"\bin (?:his|her|their) (?:(?:early|mid|late)[ -])?(?P<decade>[2-9]0'?s|{'|'.join(_DECADES)})\b",
    "stage": rf"\b(?P<stage>{'|'.join(_STAGES)})\b",
}
_PATTERNS = {form: re.compile(pattern, re.I | re.A) for form, pattern in _FORMS.items()}
_MEASURED = re.compile(
    r"\b(?:temp\w*|t|tmax|tm|fever|febrile|catheter|foley|sheath|size|room|bed)\b[^.\n]{0,12}\Z", re.I
)
_AGE_ENDS = re.compile(r"[.,;]| old\b| and\b| with\b|$", re.I)


@dataclass(frozen=True, slots=True)
class StatedAge:
    start: int
    end: int
    years: Interval
    form: str


def _years(parts: dict[str, str | None]) -> Interval:
    if stage := parts.get("stage"):
        return Interval(0, _STAGES[stage.lower()], high_inclusive=False)
    if decade := parts.get("decade"):
        low = _DECADES.get(decade.lower()) or int(decade[:2])
        return Interval(low, low + 10, high_inclusive=False)
    letters: dict[str, TimeUnit] = {"m": "month", "w": "week"}
    count, unit = number(parts["count"] or ""), (UNITS | letters)[(parts.get("unit") or "year").lower()]
    if unit == "year" and parts.get("more") and UNITS[(parts["smaller"] or "").lower()] == "month":
        count, unit = count * 12 + number(parts["more"] or ""), "month"
    whole = Age(int(count), unit).years
    return Interval(in_years(count, unit), whole.high, high_inclusive=False)


def _is_age(note: str, form: str, found: re.Match[str]) -> bool:
    if form == "letter":  # "Temp: 101 F"
        is_fever = 95 <= int(found["count"]) <= 108 and found.start() > 20
        return not is_fever and not _MEASURED.search(note, max(0, found.start() - 24), found.start())
    if form == "aged" and not found[0].lower().startswith("age"):  # "she is 20 weeks pregnant"
        return bool(_AGE_ENDS.match(note, found.end())) and (found["unit"] or "y").lower().startswith("y")
    return True


def _find(note: str) -> Iterator[StatedAge]:
    for form, pattern in _PATTERNS.items():
        for found in pattern.finditer(note):
            if _is_age(note, form, found) and ((years := _years(found.groupdict())).low or 0) <= _OLDEST:
                yield StatedAge(*found.span(), years, form)


def find_ages(note: str) -> list[StatedAge]:
    """In the order of the note, with no overlaps."""
    ages: list[StatedAge] = []
    for age in sorted(_find(note), key=lambda age: age.start):
        if not ages or age.start >= ages[-1].end:
            ages.append(age)
    return ages
