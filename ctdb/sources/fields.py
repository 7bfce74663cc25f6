"""One spelling for each field, whichever format it came in."""

import re
import textwrap
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import Literal, cast

from ctdb.errors import CtdbError
from ctdb.language.criteria.markup import unescape
from ctdb.language.facts import DAYS_IN, Age, TimeUnit
from ctdb.language.text import clean
from ctdb.sources.limits import MAX_LINE_CHARACTERS, MAX_TEXT_CHARACTERS
from ctdb.trial import Contact, Intervention

NCT_ID = re.compile(r"NCT[0-9]{8}")
_AGE = re.compile(rf"([0-9]{{1,6}})(?:\.0+)? ?({'|'.join(DAYS_IN)})s?")
_COUNT = re.compile(r"([0-9]{1,9})(?:\.0+)?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# 2017, 2017-03 or 2017-03-07
_ISO_DATE = re.compile(r"(?P<year>\d{4})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?)(?:[t ].*)?)?)?")
# March 2017 or March 7, 2017
_WORDED_DATE = re.compile(rf"(?P<month>{'|'.join(_MONTHS)})[a-z]* (?:(?P<day>\d\d?),? )?(?P<year>\d{{4}})")
_BULLET = re.compile(r"[-*] +")
_NUMBER = re.compile(r"\d\d?\. ")
_RENAMED_CODES = {
    "UNKNOWN_STATUS": "UNKNOWN",
    "OBSERVATIONAL_PATIENT_REGISTRY": "OBSERVATIONAL",
    "PHASE0": "EARLY_PHASE1",
    "N_A": "NA",
    "NOT_APPLICABLE": "NA",
    "BOTH": "ALL",
}


def _limit(text: str | None, most: int, what: str) -> None:
    if text and len(text) > most:
        raise CtdbError(f"{what} is longer than {most:,} characters; it begins {' '.join(text[:40].split())!r}")


def line(text: str | None) -> str | None:
    _limit(text, MAX_LINE_CHARACTERS, "a title or name")
    return " ".join(clean(text).split()) or None if text else None


def lines(texts: Iterable[str | None]) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(filter(None, map(line, texts))))
    _limit(" ".join(distinct), MAX_TEXT_CHARACTERS, "a list of names")
    return distinct


def prose(text: str | None) -> str | None:
    """A line for each paragraph or list item, without XML's wrapping or Markdown's escapes."""
    _limit(text, MAX_TEXT_CHARACTERS, "a description")
    paragraphs: list[list[str]] = [[]]
    for row in clean(text or "").split("\n"):
        row = row.strip()
        if bullet := _BULLET.match(row):
            paragraphs.append(["-", row[bullet.end() :]])
        elif not row or _NUMBER.match(row):
            paragraphs.append([row])
        else:
            paragraphs[-1].append(row)
    unwrapped = (" ".join(" ".join(rows).split()) for rows in paragraphs)
    return unescape("\n".join(filter(None, unwrapped))) or None


def eligibility(text: str | None) -> str | None:
    """Keeps the layout, which shows how criteria nest."""
    _limit(text, MAX_TEXT_CHARACTERS, "the eligibility text")
    return textwrap.dedent(clean(text or "")).lstrip("\n").rstrip() or None


def nct_id(text: str | None) -> str:
    written = line(text)
    if not written:
        raise CtdbError("the record has no NCT number")
    if not NCT_ID.fullmatch(written.upper()):
        raise CtdbError(f"{written[:40]!r} is not an NCT number, which is NCT and 8 digits")
    return written.upper()


@lru_cache(maxsize=256)
def code(text: str | None) -> str | None:
    """`Active, not recruiting` is ACTIVE_NOT_RECRUITING, and `Phase 1` is PHASE1."""
    spelled = "_".join(re.findall(r"[A-Z0-9]+", (line(text) or "").upper())).replace("PHASE_", "PHASE")
    return _RENAMED_CODES.get(spelled, spelled) or None


def phase(texts: Iterable[str | None], study_type: str | None = None) -> str | None:
    parts = (part for text in lines(texts) for part in re.split(r"(?<!^N)/", text))
    phases = "/".join(sorted(set(filter(None, map(code, parts)))))
    # XML gives N/A to studies that cannot have a phase, where API v2 gives nothing.
    return None if phases == "NA" and study_type in ("OBSERVATIONAL", "EXPANDED_ACCESS") else phases or None


def sex(text: str | None) -> Literal["ALL", "FEMALE", "MALE"]:
    match code(text):
        case "FEMALE":
            return "FEMALE"
        case "MALE":
            return "MALE"
        case "ALL" | "NA" | None:
            return "ALL"
        case other:
            raise CtdbError(f"the sex {other[:40]!r} is not ALL, FEMALE or MALE")


def age(text: str | None) -> Age | None:
    written = (line(text) or "n/a").lower()
    if written == "n/a":
        return None
    if found := _AGE.fullmatch(written):
        return Age(int(found[1]), cast(TimeUnit, found[2]))
    raise CtdbError(f"the age limit {written[:40]!r} is not a whole number and a unit, such as '18 Years'")


def day(text: str | None) -> date | None:
    """A month or a year is its first day. No verdict rests on a date, so one that cannot be read is left out."""
    written = (line(text) or "").lower()
    found = _ISO_DATE.fullmatch(written) or _WORDED_DATE.fullmatch(written)
    if not found:
        return None
    month = _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else int(found["month"] or 1)
    try:
        return date(int(found["year"]), month, int(found["day"] or 1))
    except ValueError:
        return None


def update_day(text: str | None) -> date | None:
    """Left out, this date would make a newer record lose to the stored one."""
    written = line(text)
    if (found := day(written)) is None and written and code(written) != "NA":
        raise CtdbError(f"the date of the last update, {written[:40]!r}, is not a date written like 2021-03-07")
    return found


def count(text: str | None) -> int | None:
    found = _COUNT.fullmatch((text or "").strip())
    return int(found[1]) if found else None


def degrees(text: str | None, limit: int) -> float | None:
    try:
        return float(text) if text and abs(float(text)) <= limit else None
    except ValueError:
        return None


def contact(name: str | None, phone: str | None, extension: str | None, email: str | None) -> Contact | None:
    phone, extension = line(phone), line(extension)
    found = Contact(line(name), f"{phone} ext. {extension}" if phone and extension else phone, line(email))
    return found if found.name or found.phone or found.email else None


def interventions(names_and_types: Iterable[tuple[str | None, str | None]]) -> tuple[Intervention, ...]:
    named = ((line(name), code(kind)) for name, kind in names_and_types)
    return tuple(dict.fromkeys(Intervention(name, kind) for name, kind in named if name))
