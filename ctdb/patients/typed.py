"""Ages, sexes, findings and values as people type them in a cell or an option. No message quotes what was typed."""

import re
from dataclasses import replace
from functools import cache
from typing import Literal

from ctdb.errors import CtdbError
from ctdb.language.data import table
from ctdb.language.durations import UNITS
from ctdb.language.facts import Age, Context, Finding, Interval, Measurement, Mention, Sex, TimeUnit, in_years
from ctdb.language.qualifiers import find_qualifiers
from ctdb.language.quantities import VARIABLES, Variable, convert, find_measurements, variable_named
from ctdb.language.traits import has_trait
from ctdb.language.vocabulary import concept, find_condition
from ctdb.patients.sheet import NOWHERE, Line, one_line
from ctdb.patients.wording import age_words, context_words, value_words

State = Literal["present", "past", "absent"]
OLDEST = 125
LONGEST_VALUE = 200

_AGE_UNITS: dict[str, TimeUnit] = {**UNITS, "m": "month", "w": "week"}
_AGE = re.compile(r"(\d{1,4}(?:[.,]\d{1,20})?)[ -]?([a-z]*?)(?:\.?[ -]old|/?o|\.o\.|\.)??")
_AGE_RANGE = re.compile(r"(\d{1,3}) ?(?:-|to) ?(\d{1,3})(?: ?years)?|(?:>=?|≥) ?(\d{1,3})|(\d{1,3}) ?\+")
_GROUPED = r"\d{1,3}(?:(?P<mark>[., '])\d{3})(?:(?P=mark)\d{3})*"
_VALUE = re.compile(
    rf"(?P<sign>[<>]=?|[≤≥=])? ?(?P<number>{_GROUPED}(?:[.,]\d+)?(?!\d)|\d*[.,]?\d+(?:e[+-]?\d\d?)?)(?P<unit>.*)", re.I
)
_FLAG = re.compile(r"(?: \(?(?:H|HH|LL|high|low)\)?| \(L\)|\*)$")
_STATES: dict[State, tuple[str, Context]] = {
    "present": ("Has ", Context()),
    "past": ("Had ", Context(historical=True)),
    "absent": ("No ", Context(negated=True)),
}


@cache
def _meanings() -> dict[str, str]:
    return {word: row["meaning"] for row in table("patient_words") for word in row["words"].split("|")}


def is_blank(words: str) -> bool:
    return len(words) < LONGEST_VALUE and _meanings().get(one_line(words).lower()) == "blank"


def read_age(words: str, unit: TimeUnit = "year") -> Interval:
    """58, 58 y, 18 months, 2,5 or 90+."""
    plain = one_line(words).lower()
    years = None
    if span := _AGE_RANGE.fullmatch(plain):
        low, high = int(span[1] or span[3] or span[4]), int(span[2]) + 1 if span[2] else None
        if high is None or low < high:
            years = Interval(in_years(low, unit), high and in_years(high, unit), high_inclusive=False)
    elif (found := _AGE.fullmatch(plain)) and (stated := _AGE_UNITS.get(found[2] or unit)):
        count = float(found[1].replace(",", "."))
        years = replace(Age(int(count), stated).years, low=in_years(count, stated))
    if years is None or (years.low or 0) > OLDEST:
        raise CtdbError(f"the age is not a number of years up to {OLDEST}, or such as '18 months'")
    return years


def age_line(years: Interval) -> Line:
    return Line(f"Age: {age_words(years)}", age_years=years)


def read_sex(words: str) -> Sex | None:
    meaning = _meanings().get(one_line(words).lower())
    if meaning is None:
        raise CtdbError("the sex is not female, male, other or unknown")
    return "FEMALE" if meaning == "FEMALE" else "MALE" if meaning == "MALE" else None


def sex_line(sex: Sex) -> Line:
    return Line(f"Sex: {sex.lower()}", sex=sex)


def read_finding(words: str, state: State) -> Line:
    """A concept's name or identifier, perhaps with qualifiers: "severe asthma"."""
    label = one_line(words)[:LONGEST_VALUE]
    if re.fullmatch(r"[A-Z]+:\S+", label):
        try:
            known = concept(label)
        except CtdbError:
            raise CtdbError("the vocabulary has no concept with this identifier") from None
        label, mentions = known.name, [Mention(0, len(known.name), known.name, known.id, known.category)]
    else:
        mentions = find_condition(label)
    rest = label[: mentions[0].start] + label[mentions[0].end :] if len(mentions) == 1 else ""
    qualifiers = find_qualifiers(rest)
    if len(mentions) != 1 or sum(map(str.isalnum, rest)) > sum(
        sum(map(str.isalnum, rest[each.start : each.end])) for each in qualifiers
    ):
        raise CtdbError("the vocabulary has no single finding of this name; try a plainer or fuller one")
    before, context = _STATES[state]
    names = frozenset(each.name for each in qualifiers)
    # To have a stroke on the record is not to be having one today.
    is_current = state == "present" and not has_trait(mentions[0].concept_id, "event")
    finding = Finding(mentions[0], context, NOWHERE, is_current, state == "past", None, names)
    return Line(before, label, findings=(finding,))


def finding_line(finding: Finding) -> Line:
    """For a finding that has no words of its own."""
    name, words = concept(finding.mention.concept_id).name, context_words(finding)
    named = replace(finding, mention=replace(finding.mention, start=0, end=len(name), text=name))
    return Line("", name, f": {words or 'yes'}", (named,))


def read_variable(words: str) -> list[Variable]:
    """The one variable of this name, or both of a blood pressure, or none."""
    plain = one_line(words)[:LONGEST_VALUE]
    if plain.lower().replace("_", " ") in ("bp", "blood pressure"):
        return [VARIABLES["systolic_bp"], VARIABLES["diastolic_bp"]]
    by_label = {each.label.lower(): each for each in VARIABLES.values()} | {"stage": VARIABLES["cancer_stage"]}
    found = by_label.get(plain.lower()) or variable_named(plain) or variable_named(plain.upper())
    return [found] if found and found.name != "age" else []


def read_values(variables: list[Variable], words: str, unit: str = "", decimal_comma: bool = False) -> list[Line]:
    """`unit` applies when the words have none. `decimal_comma` says that a point may group thousands."""
    plain = _FLAG.sub("", one_line(words))
    parts = plain.split("/", len(variables) - 1)
    if len(parts) != len(variables) or len(plain) > LONGEST_VALUE:
        raise CtdbError("the value is not understood")
    return [value_line(_measurement(*pair, unit, decimal_comma)) for pair in zip(variables, parts, strict=True)]


def value_line(measurement: Measurement, after: str = "") -> Line:
    label = VARIABLES[measurement.variable].label
    return Line(f"{label}: {value_words(measurement)}{after}", measurements=(measurement,))


def compared(sign: str, value: float) -> Interval:
    if sign in ("<", "<=", "≤"):
        return Interval(None, value, high_inclusive=sign != "<")
    return Interval(value, None, low_inclusive=sign != ">") if sign in (">", ">=", "≥") else Interval(value, value)


def _measurement(variable: Variable, words: str, unit: str, decimal_comma: bool) -> Measurement:
    found = _VALUE.fullmatch(words.strip())
    if "%" in words + unit:
        variable = VARIABLES.get(f"{variable.name}_percent", variable)
    if found and variable.name != "cancer_stage":
        numbers = _numbers(found["number"], decimal_comma)
        values = {convert(variable, number, found["unit"].strip() or unit) for number in numbers} - {None}
        if len(values) > 1:
            raise CtdbError("the value could have a decimal mark or a thousands mark; write 1234 or 1.2340")
        if values and (value := values.pop()) is not None:
            return Measurement(variable.name, compared(found["sign"] or "", value), NOWHERE)
    # Grades and spans, such as IIIA, 3+4, 0-1 and 2 x ULN, are read as in a note.
    if not found or found["unit"] or "ln" in unit.lower() or variable.name == "cancer_stage":
        text = f"{variable.label}: {words} {unit}".strip()
        for each in find_measurements(text):
            if each.variable == variable.name and each.evidence[1] >= len(text) - len(unit) - bool(unit):
                return replace(each, evidence=NOWHERE)
    hint = f"; give its unit, such as {variable.unit}" if variable.unit else ""
    raise CtdbError(f"the value is not a possible one{hint}")


def _numbers(digits: str, decimal_comma: bool) -> set[float]:
    """Every number that the digits can mean: 1,234 is two."""
    digits = digits.replace(" ", "").replace("'", "")
    marks = re.findall(r"[.,]", digits)
    whole = re.sub(r"[.,]", "", digits)
    if len(marks) > 1 and len(set(marks)) == 1:
        return {float(whole)}
    decimal = float(re.sub(r"[.,](?=.*[.,])", "", digits).replace(",", "."))
    may_group = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits) and (decimal_comma or "," in digits)
    return {decimal, float(whole)} if may_group else {decimal}
