"""Facts that a user gives beside a note. They displace whatever in the note contradicts them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from ctdb.errors import CtdbError
from ctdb.language.data import table
from ctdb.language.facts import Context, Finding, Interval, Measurement
from ctdb.language.traits import CANCER, METASTASIS, is_a
from ctdb.patient import Patient
from ctdb.patients import typed
from ctdb.patients.sheet import Line, with_lines

MOST_CORRECTIONS = 500
HEADING = Line("As given:")


@dataclass(frozen=True, slots=True)
class Corrections:
    """`forgets_age` and `forgets_sex` make the note's own unknown."""

    lines: tuple[Line, ...] = ()
    forgets_age: bool = False
    forgets_sex: bool = False

    @classmethod
    def parse(
        cls,
        age: str | None = None,
        sex: str | None = None,
        present: Sequence[str] = (),
        past: Sequence[str] = (),
        absent: Sequence[str] = (),
        labs: Sequence[str] = (),
    ) -> "Corrections":
        """From the words of the command line's options. A lab is "creatinine=1.4 mg/dL". Raises CtdbError."""
        lines: list[Line] = []
        given = {"age": [age], "sex": [sex], "present": present, "past": past, "absent": absent, "lab": labs}
        for option, values in given.items():
            for words in values:
                try:
                    lines += _option(option, words) if words is not None else []
                except CtdbError as error:
                    is_name = words and len(words.split()) <= 5
                    raise CtdbError(f"--{option}{f' {words!r}' if is_name else ''}: {error}.") from None
        check_agreement(lines)
        return cls(tuple(lines), age is not None, sex is not None)


def _option(option: str, words: str) -> list[Line]:
    match option:
        case "age":
            return [] if typed.is_blank(words) else [typed.age_line(typed.read_age(words))]
        case "sex":
            return [typed.sex_line(sex)] if (sex := typed.read_sex(words)) else []
        case "present" | "past" | "absent":
            return [typed.read_finding(words, option)]
    name, equals, value = words.partition("=")
    if name.endswith(("<", ">")):
        name, value = name[:-1], f"{name[-1]}={value}"
    if not equals or not (variables := typed.read_variable(name)):
        raise CtdbError("write a known test or score and its value, such as 'creatinine=1.4 mg/dL' or ecog=1")
    return typed.read_values(variables, value)


def check_agreement(lines: Sequence[Line]) -> None:
    if len(lines) > MOST_CORRECTIONS:
        raise CtdbError(f"more than {MOST_CORRECTIONS} facts are given for one patient")
    variables = [each.variable for line in lines for each in line.measurements]
    if len(variables) > len(set(variables)):
        raise CtdbError("a test is given two values")
    findings = [each for line in lines for each in line.findings]
    held = [each for each in findings if each.is_had and not each.ended]
    if any(_displaces(denial, each) for denial in findings if denial.context.negated for each in held):
        raise CtdbError("a finding is given as present, and it or a broader one as absent")


def correct(patient: Patient, corrections: Corrections) -> Patient:
    if corrections.forgets_age:
        patient = replace(patient, age_years=None, age_evidence=None)
    if corrections.forgets_sex:
        patient = replace(patient, sex=None, sex_evidence=None)
    if not corrections.lines:
        return patient
    blank = replace(patient, findings=(), measurements=())
    given = with_lines(blank, [HEADING, *corrections.lines] if patient.note else list(corrections.lines))
    findings = [_corrected(finding, given.findings) for finding in patient.findings]
    measurements = list(_standing(patient.measurements, given))
    return replace(given, findings=(*findings, *given.findings), measurements=(*measurements, *given.measurements))


def _is_own(finding: Finding) -> bool:
    return not finding.context.family and "allergy" not in finding.qualifiers


def _is_sure(finding: Finding) -> bool:
    return _is_own(finding) and not (finding.context.uncertain or finding.context.hypothetical)


def _displaces(given: Finding, read: Finding) -> bool:
    """Having a thing is having every kind above it; lacking it, or being rid of it, holds for every kind below."""
    if not _is_sure(given) or not _is_own(read):
        return False
    own, other = given.mention.concept_id, read.mention.concept_id
    if given.context.negated:
        return not read.context.negated and is_a(other, own) and given.qualifiers <= read.qualifiers
    if read.context.negated:
        return is_a(own, other) and (own == other or not read.qualifiers)
    return is_a(other, own) if given.ended else own == other


def _corrected(read: Finding, given: Sequence[Finding]) -> Finding:
    """A displaced finding keeps its place in the note, so that the search and the report treat its words as told."""
    for each in given:
        if _displaces(each, read):
            # "severe asthma" stays severe when asthma is given as present, but not when it is given as mild.
            is_kept = read.is_had and each.is_had and not each.qualifiers
            qualifiers = read.qualifiers - {"active", "inactive"} if is_kept else each.qualifiers
            days_ago = read.days_ago if read.ended and each.ended and not each.days_ago else each.days_ago
            read = replace(each, mention=read.mention, qualifiers=qualifiers, days_ago=days_ago, section=read.section)
        elif _rules_out(each, METASTASIS):
            read = replace(read, qualifiers=read.qualifiers - {"metastatic"})
        elif _is_sure(each) and "metastatic" in each.qualifiers and each.is_had and _rules_out(read, METASTASIS):
            read = replace(each, mention=read.mention, context=Context(), qualifiers=frozenset())
    return read


def _rules_out(finding: Finding, concept_id: str) -> bool:
    is_denial = _is_sure(finding) and finding.context.negated and not finding.qualifiers
    return is_denial and is_a(concept_id, finding.mention.concept_id)


@cache
def _dependents() -> dict[str, dict[str, str]]:
    return {row["variable"]: row for row in table("patient_dependents")}


def _standing(read: Sequence[Measurement], given: Patient) -> Iterator[Measurement]:
    before = {each.variable: each.value for each in read}
    dropped = set()
    for each in given.measurements:
        row = _dependents().get(each.variable, {})
        dropped |= {each.variable, *row.get("rival", "").split("|")}
        if before.get(each.variable, each.value) != each.value:
            dropped |= set(row.get("computed", "").split("|"))
    for each in read:
        if each.variable == "cancer_stage" and each.variable not in dropped:
            yield from _stage(each, given.findings)
        elif each.variable not in dropped:
            yield each


def has_spread(finding: Finding) -> bool:
    return finding.is_had and (
        is_a(finding.mention.concept_id, METASTASIS) or not finding.qualifiers.isdisjoint(("metastatic", "recurrent"))
    )


def at_least(stage: Measurement) -> Measurement:
    """A stage is given at diagnosis, so a cancer that has spread may be at any higher one."""
    low = stage.value.low or 0
    return stage if low >= 4 else replace(stage, value=Interval(low, 5, high_inclusive=False))


def _stage(stage: Measurement, given: Sequence[Finding]) -> Iterator[Measurement]:
    denied = METASTASIS if (stage.value.low or 0) >= 4 else CANCER
    if not any(_rules_out(each, CANCER) or _rules_out(each, denied) for each in given):
        yield at_least(stage) if any(map(has_spread, given)) else stage
