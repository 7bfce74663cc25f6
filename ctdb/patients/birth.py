"""An age from a birth date."""

import re
from contextlib import suppress
from datetime import date

from ctdb.errors import CtdbError
from ctdb.language.facts import Age, Interval
from ctdb.language.notes.dates import find_dates
from ctdb.patients.typed import OLDEST

_ADULT_MONTHS = 18 * 12


def age_on(today: date, first: date, last: date) -> Interval:
    """For a birth between two days. A child's age is kept in months or days, as limits for children are."""
    if first > today or today.year - last.year > OLDEST:
        raise CtdbError("the birth date is not a possible one")
    return Interval(_age(min(last, today), today).years.low, _age(first, today).years.high, high_inclusive=False)


def _age(born: date, today: date) -> Age:
    months = (today.year - born.year) * 12 + today.month - born.month - (today.day < born.day)
    if months < 3:
        return Age((today - born).days, "day")
    return Age(months, "month") if months < _ADULT_MONTHS else Age(months // 12, "year")


def birth_days(words: str, order: str = "") -> tuple[date, date]:
    """The first and last day that a typed date can mean. `order` is "dm" or "md" where a header gives it."""
    plain = re.sub(r"[T ]\d\d?:\d\d.*", "", words)
    if (parts := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", plain)) and order:
        plain = f"{parts[3]}-{parts[order.index('m') + 1]}-{parts[order.index('d') + 1]}"
    elif parts := re.fullmatch(r"(\d{4})[.]?(\d\d)[.]?(\d\d)", plain):
        plain = "-".join(parts.groups())
    elif parts := re.fullmatch(r"(\d{4})-(\d\d)", plain):
        plain = f"{parts[2]}/{parts[1]}"
    elif re.fullmatch(r"\d\d?-[A-Za-z]+-\d{4}", plain):
        plain = plain.replace("-", " ")
    text = f"in {plain}"
    with suppress(ValueError):
        (found,) = find_dates(text)
        if (found.start, found.end) == (len("in "), len(text)):
            return found.first, found.last
    raise CtdbError("the birth date is not a date with a four-digit year; write it as 1960-03-31")
