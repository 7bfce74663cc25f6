"""Read a unit as a dimension and a size, so that g/L and mg/dL convert without a rule for each pair."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from ctdb.language.data import table
from ctdb.language.quantities.spelling import fold, phrases


class Unit(NamedTuple):
    dimension: str
    size: float


UNKNOWN = Unit("?", 1)
NO_UNIT = Unit("", 1)

# x 10^9, x109, *10e9, x 10(9), 10*9
_POWER = (
    r"(?:(?:[x*]|times) {0,2}10 ?(?:\\?\^|\*\*?|e\+?|exp|[-'~])? ?[({]?|10 ?(?:\\?\^|\*|e)|10(?=[369] ?/))"
    r"(?P<power>1[0-2]|[2-9])(?!\d)[)}^]?"
)
_PER = r"(?:\.(?=/)| )?(?:/|per\b) ?"
_PADDING = re.compile(r"[ ^\\.-]")
# What UCUM adds to plain spellings: mm[Hg], [lb_av], {score}, mL/min/{1.73_m2}
_UCUM_MARKS = re.compile(r"/?\{[^{}]*\}|_av|_i\b|[\[\]]")
_UCUM_CODES = {"cel": "°c", "a": "year", "1": ""}


@cache
def _parts() -> dict[str, Unit]:
    return {
        spelling: Unit(row["dimension"], float(row["size"]))
        for row in table("units")
        for spelling in phrases(row["spellings"])
    }


@cache
def _parts_unpadded() -> dict[str, Unit]:
    return {_PADDING.sub("", spelling): unit for spelling, unit in _parts().items()}


def _any_of(spellings: list[str]) -> str:
    """A pattern that prefers the longest spelling, and tries only those with the right first character."""
    endings: dict[str, list[str]] = {}
    for spelling in sorted(spellings, key=len, reverse=True):
        endings.setdefault(spelling[0], []).append(re.escape(spelling[1:]).replace(r"\ ", r"[ ^\\-]{0,2}"))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items())


@cache
def _part_pattern() -> re.Pattern[str]:
    # "in" is an inch only where no word follows it.
    return re.compile(rf"(?!in (?!tall)[\w(\[])(?:{_any_of(list(_parts()))})(?![a-z])")


_OPENING = re.compile(rf" {{0,2}}-?(?:{_POWER} ?|(?:completed|calendar|full) )?")
_DIVIDER = re.compile(_PER)
_WORD = re.compile(r"[a-z]+")
_SYMBOL = re.compile(r" ?[(\[]([a-z%][a-z\d/^ ]{0,14})[)\]]")  # milligrams per deciliter (mg/dL)
_STRANGE = re.compile(r"[a-z]{1,12}/[a-z]{1,12}")


def unit_at(folded: str, start: int) -> tuple[Unit, int] | None:
    """The unit that follows a number, and where it ends. Words that only look like a unit give UNKNOWN."""
    opening = _OPENING.match(folded, start)
    assert opening is not None
    end = opening.end()
    dimension, size = "", 10.0 ** int(opening["power"] or 0)
    if part := _part_pattern().match(folded, end):
        top = _part(part[0])
        dimension, size, end = top.dimension.replace("count", ""), size * top.size, part.end()
    elif opening["power"]:
        end = start + len(opening[0].rstrip())
    elif folded.startswith(("x 10", "x10"), end):
        return UNKNOWN, folded.index("0", end) + 1
    elif strange := _STRANGE.match(folded, end):
        return None if strange[0] in ("and/or", "or/and", "y/o") else (UNKNOWN, strange.end())
    elif not _DIVIDER.match(folded, end):
        return None
    found = bool(part or opening["power"])
    while divider := _DIVIDER.match(folded, end):
        if part := _part_pattern().match(folded, divider.end()):
            bottom = _part(part[0])
            dimension += f"/{bottom.dimension}" if bottom.dimension else ""
            size, end, found = size / bottom.size, part.end(), True
        elif divider[0] == "/" and dimension != "time" and (word := _WORD.match(folded, divider.end())):
            return (UNKNOWN, word.end()) if found or len(word[0]) > 3 else None
        else:
            break
    if not found:
        return None
    symbol = _SYMBOL.match(folded, end)
    if symbol and parse_unit(symbol[1]).dimension in (dimension, dimension[1:] or dimension):
        end = symbol.end()
    return Unit(dimension, size), end


@lru_cache(maxsize=512)
def _part(written: str) -> Unit:
    return _parts_unpadded()[_PADDING.sub("", written)]


@lru_cache(maxsize=512)
def parse_unit(words: str) -> Unit:
    """A whole string as a unit, in plain spelling or as a UCUM code."""
    folded = _UCUM_MARKS.sub("", fold(words)).strip()
    folded = _UCUM_CODES.get(folded, folded)
    if not folded:
        return NO_UNIT
    found = unit_at(folded, 0)
    return found[0] if found and found[1] == len(folded) else UNKNOWN
