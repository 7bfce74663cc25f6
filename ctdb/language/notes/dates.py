"""Calendar dates in a note, each as the first and last day that it can mean."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?a:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?:19|2[01])\d\d"
_ISO = rf"(?P<iso>{_YEAR}[-/]\d\d?[-/]\d\d?)"  # 2024-03-01
_NUMERIC = rf"(?P<numeric>(?:\d\d?[-/.])?\d\d?[-/.]{_YEAR})"  # 3/1/2024, 03/2024
_NAMED = rf"(?P<named>(?:\d\d? )?(?P<month>{_MONTH})\.? (?:\d\d?(?:st|nd|rd|th)?,? )?{_YEAR})"  # March 1, 2024
_NO_AMOUNT = r"(?! ?(?:mg|mcg|ml|g|units?|i?u|cc|kcal|c?gy|daily|[bt]id)\b|[.,]\d)"
_BARE_YEAR = rf"(?:(?<=[a-z\d] )|(?<=\d-)|(?<=- )|(?<=\()|(?<=\*\*))(?P<year>{_YEAR}){_NO_AMOUNT}"  # DVT 2015
_DATE = re.compile(rf"(?<![\w/.])(?:{_ISO}|{_NUMERIC}|{_NAMED}|{_BARE_YEAR})(?![\w/])", re.I)
_DATE_LABEL = r"(?:(?:visit|note|encounter|clinic|service|today's) date|date(?: of (?:visit|service|note))?|dos)"
_NOTE_DATE = re.compile(rf"(?:(?:^|\n|[.|] |  ){_DATE_LABEL} ?:|today is) {{0,4}}\Z", re.I)


@dataclass(frozen=True, slots=True)
class Date:
    start: int
    end: int
    first: date
    last: date


def _days(found: re.Match[str]) -> list[date]:
    numbers = [int(digits) for digits in re.findall(r"\d+", found[0])]
    year = max(numbers)
    numbers.remove(year)
    if found["year"]:
        return [date(year, 1, 1), date(year, 12, 31)]
    if found["month"]:
        numbers.insert(0, _MONTHS.index(found["month"][:3].lower()) + 1)
    if len(numbers) == 1:
        month = numbers[0]
        return [date(year, month, day) for day in (1, calendar.monthrange(year, month)[1])] if 0 < month < 13 else []
    days = []
    # 01/02/2024 is in January or February, depending on the country.
    for month, day in (numbers[:2], numbers[::-1]) if found["numeric"] else (numbers[:2],):
        with suppress(ValueError):
            days.append(date(year, month, day))
    return days


def find_dates(note: str) -> list[Date]:
    return [Date(*found.span(), min(days), max(days)) for found in _DATE.finditer(note) if (days := _days(found))]


def labelled(note: str, dates: list[Date], label: re.Pattern[str]) -> Date | None:
    """The one date that follows the label; None if there are several that differ."""
    found = {
        (each.first, each.last): each for each in dates if label.search(note[max(0, each.start - 30) : each.start])
    }
    return next(iter(found.values())) if len(found) == 1 else None


def note_date(note: str, dates: list[Date]) -> Date | None:
    """The day on which the note says that it was written."""
    return labelled(note, dates, _NOTE_DATE)
