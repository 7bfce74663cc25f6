"""Observations: the latest value of each variable, and the latest result for each marker."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from ctdb.errors import CtdbError
from ctdb.language import traits
from ctdb.language.data import table
from ctdb.language.facts import Context, Finding, Interval, Measurement, Mention
from ctdb.language.intervals import complement
from ctdb.language.quantities import VARIABLES, Variable, convert, variable_named
from ctdb.language.vocabulary import concept, find_mentions
from ctdb.patients import typed
from ctdb.patients.corrections import at_least, has_spread
from ctdb.patients.fhir_elements import Period, codes, names, number, when
from ctdb.patients.fhir_findings import PREGNANCY_DAYS, is_pregnancy
from ctdb.patients.fhir_names import plain
from ctdb.patients.sheet import NOWHERE, Line
from ctdb.sources.node import Node

_USUAL_LIFE = 730
_GROWING, _GROWTH_DAYS = ("weight", "height", "bmi", "body_surface_area", "waist", "tanner"), 180
_STAGE = "cancer_stage"
_STAGE_WORDS = re.compile(r"(?:.*\bstage )?y?[cp]?((?:0|IV|I{1,3}|[1-4])[A-C]?)\d?", re.I)
_GENE_STUDIED, _VARIANT = "48018-6", "69548-6"
# The context of each result, and whether it holds now and whether it is over.
_RESULTS = {
    "positive": (Context(), False, False),
    "negative": (Context(negated=True), False, False),
    "current": (Context(), True, False),
    "former": (Context(historical=True), False, True),
    "never": (Context(negated=True, historical=True), False, False),
    "unclear": (Context(uncertain=True), False, False),
}


@dataclass(frozen=True, slots=True)
class Result:
    """`subject` is a variable or a concept. One with a `fault` has no line, and still makes older ones out of date."""

    subject: str
    time: Period | None
    line: Line | None
    fault: str | None = None


@cache
def _coded(kind: str) -> dict[str, str]:
    rows = [row for row in table("patient_codes") if row["kind"] == kind]
    found = {code.lower(): row["name"] for row in rows for code in row["codes"].split("|")}
    if kind == "variable":
        found |= {each.loinc: each.name for each in VARIABLES.values() if each.loinc and each.name != "age"}
    return found


def _look_up(kind: str, keys: Sequence[str]) -> str | None:
    return next((_coded(kind)[key.lower()] for key in keys if key.lower() in _coded(kind)), None)


def read_observation(resource: Node) -> Iterator[Result]:
    if resource["status"].text() in ("cancelled", "entered-in-error", "registered"):
        return
    # A focus on another person, such as a fetus or a donor, makes the value theirs.
    if any(re.search(r"Patient/|RelatedPerson/", each["reference"].text() or "") for each in resource["focus"].each()):
        return
    time = when(resource, "effective", "issued")
    for part in (resource, *resource["component"].each()):
        if variable := _variable(part["code"]):
            yield from _value(variable, part, time)
    if found := _marker(resource):
        yield _result(*found, time)


def _variable(code: Node) -> Variable | None:
    loinc = codes(code, "loinc")
    if name := _look_up("variable", loinc):
        return VARIABLES[name]
    # Beside an unknown LOINC code, a bare "Creatinine" may be that of urine. Only LOINC's full name tells.
    full_names = [name for name in names(code) if not loinc or " in " in name]
    found = variable_named(plain(full_names[0])) if full_names else None
    return (
        None if found is None or found.name == "age" or re.search("urine|fluid", " ".join(names(code)), re.I) else found
    )


def _value(variable: Variable, part: Node, time: Period | None) -> Iterator[Result]:
    quantity, answer = part["valueQuantity"], part["valueCodeableConcept"]
    amount = number(quantity["value"] if quantity.value else part["valueInteger"])
    after = f" ({time.words})" if time else ""
    if variable.name == _STAGE:
        yield from _stage(answer, time)
    elif amount is not None:
        value = _converted(variable, amount, quantity)
        sign = quantity["comparator"].text() or ""
        if value is None or sign not in ("", "<", "<=", ">", ">="):
            yield Result(variable.name, time, None, f"the value or unit of {variable.label} is not a possible one")
            return
        normal = [each for each in part["referenceRange"].each() if set(codes(each["type"])) <= {"normal"}]
        lln, uln = (_normal_limit(variable, normal, side, quantity) for side in ("low", "high"))
        measurement = Measurement(variable.name, typed.compared(sign, value), NOWHERE, None, uln, lln)
        yield Result(variable.name, time, typed.value_line(measurement, after))
    elif words := part["valueString"].text() or next(iter(names(answer)), None):
        try:
            (line,) = typed.read_values([variable], plain(words[: typed.LONGEST_VALUE + 1]))
            yield Result(variable.name, time, replace(line, after=after))
        except CtdbError:
            yield Result(variable.name, time, None, f"the value of {variable.label} is not a number")


def _converted(variable: Variable, amount: float, quantity: Node) -> float | None:
    """By the UCUM code. `unit` is free text, and counts when the code is missing or another system's."""
    is_ucum = "unitsofmeasure" in (quantity["system"].text() or "unitsofmeasure")
    unit = (quantity["code"].text() if is_ucum else None) or quantity["unit"].text() or ""
    return convert(variable, amount, "" if "score" in unit.lower() else unit[: typed.LONGEST_VALUE])


def _normal_limit(variable: Variable, ranges: list[Node], side: str, quantity: Node) -> float | None:
    """Several ranges are for several ages or sexes, and then the usual limits serve."""
    if len(ranges) != 1 or not (amount := number((limit := ranges[0][side])["value"])):
        return None
    return _converted(variable, amount, limit if limit["code"].value or limit["unit"].value else quantity)


def read_stages(resource: Node, lines: Sequence[Line]) -> Iterator[Result]:
    """The stages that a Condition itself gives for a cancer."""
    if any(
        each.is_had and traits.is_a(each.mention.concept_id, traits.CANCER) for line in lines for each in line.findings
    ):
        for stage in resource["stage"].each():
            yield from _stage(stage["summary"], None)


def _stage(answer: Node, time: Period | None) -> Iterator[Result]:
    for words in (*map(plain, names(answer)), *codes(answer, "cancerstaging")):
        if found := _STAGE_WORDS.fullmatch(words):
            with suppress(CtdbError):
                (line,) = typed.read_values([VARIABLES[_STAGE]], found[1].upper())
                yield Result(_STAGE, time, replace(line, before="Cancer ", label=f"stage {found[1].upper()}"))
                return


def _marker(resource: Node) -> tuple[str, str] | None:
    """The concept that an observation is a result for, and the result."""
    code, answer = resource["code"], resource["valueCodeableConcept"]
    answers = [*codes(answer), *map(plain, names(answer)), resource["valueString"].text() or ""]
    if (flag := resource["valueBoolean"].flag()) is not None:
        answers.append("yes" if flag else "no")
    if not any(answers):
        answers = [each for concept in resource["interpretation"].each() for each in codes(concept)]
    result = _look_up("result", answers) or "unclear"
    if _VARIANT in codes(code):
        genes = [
            each["valueCodeableConcept"]
            for each in resource["component"].each()
            if _GENE_STUDIED in codes(each["code"])
        ]
        name = _look_up("gene", [key for gene in genes for key in (*codes(gene), *names(gene))])
        # One absent variant leaves the gene's others open, and a present one need not be the kind that a trial means.
        return (traits.named(name)[0], "unclear") if name and result == "positive" else None
    if name := _look_up("finding", codes(code, "loinc")):
        return (traits.named(name)[0], result) if any(answers) else None
    markers = [each for name in names(code)[:1] for each in find_mentions(name) if each.category == "biomarker"]
    return (markers[0].concept_id, result) if len(markers) == 1 and result != "unclear" else None


def _result(concept_id: str, result: str, time: Period | None) -> Result:
    known, (context, current, ended) = concept(concept_id), _RESULTS[result]
    mention = Mention(0, len(known.name), known.name, known.id, known.category)
    # "Non-smoker" does not say never.
    limits = {"current"} if result == "negative" and known.category == "behaviour" else set()
    finding = Finding(mention, context, NOWHERE, current, ended, None, frozenset(limits))
    label, after = f"{known.name}: {'reported' if result == 'unclear' else result}", f" ({time.words})" if time else ""
    is_searched = known.category != "behaviour" and not context.negated
    return Result(concept_id, time, Line("", label, after, (finding,), is_searched=is_searched))


def latest_lines(
    results: Sequence[Result], findings: Sequence[Line], today: date, newest: date, born: date | None
) -> tuple[list[Line], list[Line], list[str]]:
    """The lines of stage and markers, the other lines, and the names of the values that are too old to use."""
    by_subject: dict[str, list[Result]] = {}
    for result in results:
        by_subject.setdefault(result.subject, []).append(result)
    defining: list[Line] = []
    others: list[Line] = []
    stale = []
    for subject, found in by_subject.items():
        times = [each.time for each in found if each.time]
        last = max(times, key=lambda time: time.first, default=None)
        # Results with no date, or with the same one, may each be the latest. Two stages may be of two cancers.
        candidates = [each for each in found if not (last and each.time and each.time.last < last.first)]
        lines = [each.line for each in (found if subject == _STAGE else candidates) if each.line]
        if not lines:
            continue
        if last and len(times) == len(found) and _is_stale(subject, last.last.date(), today, newest, born):
            stale.append(VARIABLES[subject].label if subject in VARIABLES else concept(subject).name)
        elif subject == _STAGE:
            stage = _spanning(lines)
            stage = at_least(stage) if any(has_spread(each) for line in findings for each in line.findings) else stage
            words = ", ".join(dict.fromkeys(line.label for line in lines))
            defining.append(replace(lines[0], label=words, measurements=(stage,)))
        elif subject in VARIABLES:
            value = _spanning(lines)
            others.append(lines[0] if value == lines[0].measurements[0] else typed.value_line(value))
        else:
            distinct = {line.findings: line for line in lines}.values()
            (defining if concept(subject).category == "biomarker" else others).extend(distinct)
    return defining, others, stale


def _is_stale(subject: str, taken: date, today: date, newest: date, born: date | None) -> bool:
    if subject not in VARIABLES:
        return is_pregnancy(subject) and (today - taken).days > PREGNANCY_DAYS
    # The age is today's, so a child's size must be too.
    if subject in _GROWING and born and taken.year - born.year < 18 and (today - taken).days > _GROWTH_DAYS:
        return True
    return (newest - taken).days > int(_coded("lasts").get(subject, _USUAL_LIFE))


def _spanning(lines: list[Line]) -> Measurement:
    first = lines[0].measurements[0]
    values = [each.value for line in lines for each in line.measurements if each.relative_to == first.relative_to]
    lowest, *_, highest = complement(complement(values)) * 2
    span = Interval(lowest.low, highest.high, lowest.low_inclusive, highest.high_inclusive)
    return first if len(set(values)) == 1 else replace(first, value=replace(span, low=span.low or 0))
