"""What each column of a patient list holds, by its header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from ctdb.errors import CtdbError
from ctdb.language.data import table
from ctdb.language.quantities import Variable
from ctdb.language.quantities.units import NO_UNIT, UNKNOWN, parse_unit
from ctdb.language.vocabulary import find_condition
from ctdb.patients.sheet import one_line
from ctdb.patients.typed import read_variable

LONGEST_HEADER = 80
_ASIDE = re.compile(r"(?P<name>.+?) ?[(\[](?P<aside>.*)[)\]]")
_UNIT_COLUMN = re.compile(r"(.+?)[ _-]\(?units?\)?", re.I)
_SINGLE = ("age", "birth date", "sex", "lab", "unit")


@dataclass(frozen=True, slots=True)
class Column:
    """`role` is one of patient_columns.tsv, "lab", "unit" or "unknown". `aside` is a unit, or a date's layout."""

    header: str
    role: str
    variables: tuple[Variable, ...] = ()
    aside: str = ""


@cache
def _roles() -> dict[str, str]:
    return {name: row["role"] for row in table("patient_columns") for name in row["names"].split("|")}


def _name(header: str) -> str | None:
    """The name in patient_columns.tsv that a header stands for: "patientID", "Birth_Date (dd/mm/yyyy)"."""
    if len(header) > LONGEST_HEADER:
        return None
    aside = _ASIDE.fullmatch(header.strip())
    spellings = (header, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header), aside["name"] if aside else "")
    names = (" ".join(re.findall(r"[^\W_]+", each.lower())) for each in spellings)
    return next((name for name in names if name in _roles()), None)


def plain_role(header: str) -> str | None:
    return _roles().get(_name(header) or "")


def is_header(cells: Sequence[str]) -> bool:
    """A title may be "Patient" or "Notes", but it is not two such names."""
    return len({plain_role(cell) for cell in cells} - {None, "unused"}) > 1 or (
        any(plain_role(cell) == "id" for cell in cells) and any(column(cell).role in ("lab", "text") for cell in cells)
    )


@lru_cache(maxsize=1024)
def column(written: str) -> Column:
    header = one_line(written[: LONGEST_HEADER + 1])
    if not header or len(header) > LONGEST_HEADER:
        return Column("", "unused")
    aside = _ASIDE.fullmatch(header)
    # PT is a patient, unless it has a unit.
    if (role := plain_role(header)) and not (aside and role == "id" and read_variable(aside["name"])):
        return Column(header, role, aside=aside["aside"] if aside else "")
    if (unit := _UNIT_COLUMN.fullmatch(header)) and (variables := read_variable(unit[1])):
        return Column(header, "unit", tuple(variables))
    for name, words in _names_and_units(header):
        if (len(name) > 1 or name.upper() == "K") and (variables := read_variable(name)):
            return Column(header, "lab", tuple(variables), words)
    # "Diabetes", with yes or no below it, reads as a field of a form.
    found = find_condition(header.replace("_", " "))
    is_finding = len(found) == 1 and len(found[0].text) == len(header) and found[0].category != "test"
    return Column(header.replace("_", " "), "text") if is_finding else Column(header, "unknown")


def _names_and_units(header: str) -> Iterator[tuple[str, str]]:
    """Creatinine (mg/dL), Creatinine mg/dL and creatinine_mg_dl, with the longest unit first."""
    if aside := _ASIDE.fullmatch(header):
        if re.fullmatch(r"\d+ ?- ?\d+", aside["aside"]):
            yield aside["name"], ""
        elif parse_unit(aside["aside"]) != UNKNOWN or re.fullmatch(r"x? ?[ul]ln", aside["aside"], re.I):
            yield aside["name"], aside["aside"]
    for gap in re.finditer(r"(?:, ?| in |[ _])", header):
        words = header[gap.end() :].replace("_per_", "/").replace("_", "/").replace("pct", "%")
        if parse_unit(words) not in (UNKNOWN, NO_UNIT):
            yield header[: gap.start()], words
    if "[" not in header:
        yield header, ""


def read_header(cells: Sequence[str]) -> tuple[Column, ...]:
    """Raises CtdbError if two columns hold the same thing."""
    columns = [column(cell) for cell in cells]
    ids = [place for place, each in enumerate(columns) if each.role == "id"]
    for place in sorted(ids, key=lambda place: list(_roles()).index(_name(columns[place].header) or "id"))[1:]:
        columns[place] = replace(columns[place], role="unused")
    if any(each.role == "sex" and _name(each.header) != "gender" for each in columns):
        columns = [replace(each, role="unused") if _name(each.header) == "gender" else each for each in columns]
    held = Counter(thing for each in columns for thing in _holds(each))
    for thing, count in held.items():
        if count > 1:
            twins = " and ".join(f'"{each.header}"' for each in columns if thing in _holds(each))
            raise CtdbError(f"the columns {twins} hold the same thing; rename or remove one")
    return tuple(columns)


def _holds(column: Column) -> list[tuple[str, str]]:
    if column.role not in _SINGLE:
        return []
    is_percent = column.variables and "%" in column.aside  # FEV1 in litres, and in percent
    return [(column.role, each.name + "%" * bool(is_percent)) for each in column.variables] or [(column.role, "")]
