"""FHIR's dates and coded concepts. A wrong shape raises CtdbError, which names the element and never its value."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime

from ctdb.errors import CtdbError
from ctdb.language.facts import Interval
from ctdb.patients.sheet import one_line
from ctdb.sources.node import Node

_LONGEST_NAME = 300
_DAY = re.compile(r"(?!0000)(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.A)


@dataclass(frozen=True, slots=True)
class Period:
    """The first and last moment that a date can mean, and the date as written, without its time."""

    first: datetime
    last: datetime
    words: str

    def days_ago(self, today: date) -> Interval:
        return Interval(max(0, (today - self.last.date()).days), max(0, (today - self.first.date()).days))

    def since(self, today: date) -> Interval:
        """Of something that began then and has no known end."""
        return Interval(0, self.days_ago(today).high)


def period(node: Node) -> Period | None:
    text = node.text()
    if not text:
        return None
    try:
        if not (day := _DAY.fullmatch(text)):
            moment = datetime.fromisoformat(text)
            moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
            return Period(moment, moment, moment.date().isoformat())
        year, month = int(day[1]), int(day[2] or 12)
        first = datetime(year, int(day[2] or 1), int(day[3] or 1), tzinfo=UTC)
        last = datetime(year, month, int(day[3] or calendar.monthrange(year, month)[1]), 23, 59, 59, tzinfo=UTC)
        return Period(first, last, text)
    except ValueError:
        raise CtdbError(f"{node.path.lstrip('.')} is not a date") from None


def when(resource: Node, *names: str) -> Period | None:
    """The first of these elements that holds a time, in any of its forms. A period counts by its end, if it has one."""
    for name in names:
        span = resource[f"{name}Period"]
        for node in (
            resource[name],
            resource[f"{name}DateTime"],
            resource[f"{name}Instant"],
            span["end"],
            span["start"],
        ):
            if found := period(node):
                return found
    return None


def codes(concept: Node, system: str = "") -> list[str]:
    found = (each["code"].digits() for each in concept["coding"].each() if system in (each["system"].text() or ""))
    return [code for code in found if code]


def status(concept: Node) -> str:
    return next(iter(codes(concept)), concept["text"].text() or "").lower()


def names(concept: Node) -> list[str]:
    """The codes' own names come first, since the text is free and may say less."""
    found = [*(each["display"].text() for each in concept["coding"].each()), concept["text"].text()]
    return list(filter(None, (one_line(name[:_LONGEST_NAME]) for name in found if name)))


def number(node: Node) -> float | None:
    value = node.value
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not abs(value) < 1e15:
        raise CtdbError(f"{node.path.lstrip('.')} should be a number")
    return value
