"""A site's own trial: lines of `Label: value`, then the criteria as pasted from the protocol."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

from ctdb.errors import CtdbError
from ctdb.language.facts import Age
from ctdb.language.text import clean
from ctdb.matching.options import STATUSES
from ctdb.sources import fields
from ctdb.sources.limits import MAX_TEXT_CHARACTERS
from ctdb.trial import Site, Trial

_LABELS = {
    "trial id": [
        f"{thing} {name}"
        for thing in ("trial", "study", "protocol")
        for name in ("id", "identifier", "number", "no", "no.", "#")
    ],
    "title": ["title", "trial title", "study title", "protocol title", "brief title", "short title"],
    "official title": ["official title", "full title"],
    "summary": ["summary", "brief summary", "description", "purpose", "notes"],
    "conditions": ["conditions", "condition", "diseases", "disease", "indication"],
    "interventions": ["interventions", "intervention", "treatments", "treatment", "drugs", "drug"],
    "keywords": ["keywords", "keyword"],
    "status": ["status", "recruitment status", "overall status"],
    "phase": ["phase"],
    "type": ["type", "study type"],
    "sex": ["sex", "gender"],
    "age": ["age", "ages", "age range"],
    "minimum age": ["minimum age", "min age", "min. age"],
    "maximum age": ["maximum age", "max age", "max. age"],
    "healthy volunteers": ["healthy volunteers"],
    "sponsor": ["sponsor"],
    "site": ["site", "location"],
    "contact": ["contact", "contact name", "coordinator"],
    "phone": ["phone", "telephone", "tel", "contact phone"],
    "email": ["email", "e-mail", "contact email"],
}
_FIELD_OF = {label: field for field, labels in _LABELS.items() for label in labels}
_REPEATABLE = ("summary", "conditions", "interventions", "keywords", "site")
# No criterion starts with these, so they may also stand below the criteria.
_ANYWHERE = ("trial id", "contact", "phone", "email", "sponsor")
_EVERYDAY_CODES = {
    **{"OPEN": "RECRUITING", "ENROLLING": "RECRUITING", "CLOSED": "ACTIVE_NOT_RECRUITING"},
    **{"F": "FEMALE", "FEMALES": "FEMALE", "WOMEN": "FEMALE", "M": "MALE", "MALES": "MALE", "MEN": "MALE"},
    **dict.fromkeys(("ANY", "MALE_AND_FEMALE", "MALE_OR_FEMALE", "MEN_AND_WOMEN", "M_F"), "ALL"),
}
_ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4"}
_NOT_GIVEN = ("", "-", "n/a", "na", "none", "no limit")

# "Title: Tea", "**Title:** Tea", or a table's "Title<tab>Tea"
_LABELLED = re.compile(r"\s*+[ #*]{0,9}(?P<label>[A-Za-z][\w .#/-]{0,30}?)[ *]{0,9}[:\t][\t :*]*(?P<value>.*)")
# "Inclusion criteria:", "4.1 Key Exclusions", "## Eligibility"
_HEADING = re.compile(
    r"\s*+[\s#*\d.)]{0,20}(?:(?:key|main|major|patient|participant|subject) )?(?:[ie][nx]clusions?|eligibility)"
    r"(?: criteria\b|[ *]*(?::|$))",
    re.I,
)
_IDENTIFIER = re.compile(r"[A-Z0-9][A-Z0-9._/-]{0,39}")
_COUNT = r"(\d{1,3})(?: ?(year|month|week|day|y)(?:rs?|s)?\.?(?: old| of age)?)?"
_AT_LEAST = re.compile(rf"(?:>=|≥|at least)? ?{_COUNT} ?(?:\+|(?:and|or) (?:older|over|above))?")
_AT_MOST = re.compile(rf"(?:<=|≤|up to)? ?{_COUNT}")
_BETWEEN = re.compile(rf"{_COUNT} ?(?:-|to) ?{_COUNT}")
_PLACE = re.compile(r"(?P<name>.*?) ?\((?P<latitude>-?\d+\.\d+), ?(?P<longitude>-?\d+\.\d+)\)")
# Pasted from Word, a list loses its indentation, and only the bullet shows an item's level.
_WORD_BULLET = re.compile(r"^(?:(?P<first>[•·☐□\uf0b7])|(?P<second>o(?=\t)|◦)|[§▪\uf0a7](?=\t))[ \t]*", re.M)


def is_own_trial(opening: str) -> bool:
    """Strict, so that a patient's note is never stored as a trial."""
    lines = clean(opening).split("\n")
    return any(_field(line) == "trial id" for line in lines) and any(map(_HEADING.match, lines))


def read(text: str) -> Trial:
    if len(text) > 2 * MAX_TEXT_CHARACTERS:
        raise CtdbError(f"the file is longer than {2 * MAX_TEXT_CHARACTERS:,} characters")
    lines = clean(text).split("\n")
    start = next((number for number, line in enumerate(lines) if _HEADING.match(line)), None)
    if start is None:
        raise CtdbError("the trial has no `Inclusion criteria` heading")
    given = _values((number, line) for number, line in enumerate(lines) if number < start or _field(line) in _ANYWHERE)
    criteria = "\n".join(line for line in lines[start:] if _field(line) not in _ANYWHERE)

    def one(field: str) -> str | None:
        value = fields.line(" ".join(given[field]))
        return None if (value or "").lower() in _NOT_GIVEN else value

    def several(field: str) -> tuple[str, ...]:
        return fields.lines(part.lstrip("-•* \t") for value in given[field] for part in value.split(";"))

    title = one("title") or one("official title")
    if not title:
        raise CtdbError("the trial has no `Title:` line above its criteria")
    min_age, max_age = _ages(one("age"), one("minimum age"), one("maximum age"))
    status = _choice("status", one("status"), STATUSES)
    volunteers = _choice("healthy volunteers", one("healthy volunteers"), ("YES", "NO"))
    return Trial(
        nct_id=_identifier(one("trial id")),
        brief_title=title,
        official_title=one("official title"),
        brief_summary=fields.prose("\n".join(given["summary"])),
        overall_status=status,
        phase=_phase(one("phase")),
        study_type=_choice("type", one("type"), ("INTERVENTIONAL", "OBSERVATIONAL", "EXPANDED_ACCESS")),
        sponsor=one("sponsor"),
        sex=fields.sex(_choice("sex", one("sex"), ("ALL", "FEMALE", "MALE"))),
        min_age=min_age,
        max_age=max_age,
        healthy_volunteers=volunteers == "YES" if volunteers else None,
        eligibility=fields.eligibility(_WORD_BULLET.sub(_indented_bullet, criteria)),
        conditions=several("conditions"),
        keywords=several("keywords"),
        interventions=fields.interventions((name, None) for name in several("interventions")),
        sites=tuple(_site(place, status) for place in several("site")),
        contact=fields.contact(one("contact"), one("phone"), None, one("email")),
    )


def _field(line: str) -> str | None:
    found = _LABELLED.match(line)
    return _FIELD_OF.get(_spelled(found["label"])) if found else None


def _spelled(label: str) -> str:
    return " ".join(label.lower().replace("_", " ").split())


def _values(numbered: Iterable[tuple[int, str]]) -> dict[str, list[str]]:
    """A line with no label continues the field above it. Any line that fits no field is kept in the summary."""
    given: dict[str, list[str]] = defaultdict(list)
    current = "summary"
    for number, line in numbered:
        found, field = _LABELLED.match(line), _field(line)
        if found and field:
            if field in given and field not in _REPEATABLE:
                raise CtdbError(f"line {number + 1} gives `{found['label']}` again; a file holds one trial")
            current, line = field, found["value"]
        elif found:
            if close := get_close_matches(_spelled(found["label"]), _FIELD_OF, 1, 0.85):
                raise CtdbError(f"line {number + 1}: `{found['label']}` is no field; write `{close[0].capitalize()}`")
            current = "summary"
        elif not any(map(str.isalnum, line)):
            current, line = "summary" if any(given[current]) else current, ""
        given[current].append(line)
    return given


def _identifier(written: str | None) -> str:
    identifier = "-".join((written or "").upper().split())
    if fields.NCT_ID.fullmatch(identifier):
        raise CtdbError(f"{identifier} is the registry's number, and its record would replace this one; use your own")
    if not _IDENTIFIER.fullmatch(identifier):
        raise CtdbError(f"the trial ID {identifier[:50]!r} is not 1 to 40 letters, digits and the signs - _ . /")
    return identifier


def _choice(field: str, written: str | None, codes: tuple[str, ...]) -> str | None:
    if not written:
        return None
    code = fields.code(written) or ""
    if (code := _EVERYDAY_CODES.get(code, code)) not in codes:
        raise CtdbError(f"the {field} {written[:40]!r} is not one of: {', '.join(codes).lower().replace('_', ' ')}")
    return code


def _phase(written: str | None) -> str | None:
    numbers = re.findall(r"\b(?:PHASE)?([0-4]|IV|I{1,3})[AB]?\b", (written or "").upper())
    if written and not numbers:
        raise CtdbError(f"the phase {written[:40]!r} is not a number from 0 to 4, or two such as 1/2")
    return fields.phase(f"Phase {_ROMAN.get(number, number)}" for number in numbers)


def _ages(span: str | None, minimum: str | None, maximum: str | None) -> tuple[Age | None, Age | None]:
    if span and (minimum or maximum):
        raise CtdbError("give either `Age`, or `Minimum age` and `Maximum age`")
    if both := _BETWEEN.fullmatch((span or "").lower()):
        minimum, maximum = f"{both[1]} {both[2] or both[4] or 'year'}", f"{both[3]} {both[4] or 'year'}"
    elif span and re.match(r"<=|≤|up to", span.lower()):
        maximum = span
    elif span and not re.fullmatch(_COUNT, span.lower()):
        minimum = span
    elif span:
        raise CtdbError(f"the age {span!r} is no range; write 18-75, 18+ or up to 75")
    low, high = _age(minimum, _AT_LEAST), _age(maximum, _AT_MOST)
    if low and high and (low.years.low or 0) > (high.years.low or 0):
        raise CtdbError("the minimum age lies above the maximum age")
    return low, high


def _age(written: str | None, form: re.Pattern[str]) -> Age | None:
    if not written:
        return None
    if not (found := form.fullmatch(written.lower())):
        raise CtdbError(f"the age {written[:40]!r} is not clear; write 18-75, 18+, up to 75 or 6 months to 17 years")
    return fields.age(f"{found[1]} {'year' if found[2] in (None, 'y') else found[2]}")


def _site(written: str, status: str | None) -> Site:
    """`Name, city, state, country (latitude, longitude)`, of which only the name is needed."""
    placed = _PLACE.fullmatch(written)
    parts = [fields.line(part) for part in (placed["name"] if placed else written).rsplit(",", 3)]
    name, city, *region = [*parts, None] if len(parts) == 1 else parts
    return Site(
        name=name,
        city=city,
        state=region[0] if len(region) == 2 else None,
        country=region[-1] if region else None,
        status=status,
        latitude=fields.degrees(placed and placed["latitude"], 90),
        longitude=fields.degrees(placed and placed["longitude"], 180),
    )


def _indented_bullet(bullet: re.Match[str]) -> str:
    return "- " if bullet["first"] else "    - " if bullet["second"] else "        - "
