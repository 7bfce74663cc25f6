"""A patient as the JSON of `ctdb facts`, and back again after a user has edited it.

Each fact carries a seal, which is a checksum. A fact that no longer fits its seal, or has none, is the user's: it gets
a line of its own as evidence, and displaces what contradicts it.
"""

import math
import zlib
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, cast

from ctdb.errors import CtdbError
from ctdb.language.facts import Context, Finding, Interval, Measurement, Mention, Span
from ctdb.language.intervals import overlap
from ctdb.language.notes.reader import LONGEST_NOTE, TOO_LONG, read_note
from ctdb.language.quantities import VARIABLES, convert
from ctdb.language.text import clean
from ctdb.language.vocabulary import concept
from ctdb.patient import Patient
from ctdb.patients import typed
from ctdb.patients.corrections import MOST_CORRECTIONS, Corrections, check_agreement, correct
from ctdb.patients.records import Record
from ctdb.patients.sheet import NOWHERE, Line, one_line
from ctdb.sources.node import Node

_FLAGS = [each.name for each in fields(Context)]
_TIMING = ("current", "ended", "days_ago", "qualifiers", "section")
_SHARED_KEYS = {"evidence", "evidence_span", "seal"}
_FINDING_KEYS = {*(each.name for each in fields(Mention)), "name", *_FLAGS, *_TIMING, *_SHARED_KEYS}
_VALUE_KEYS = {*(each.name for each in fields(Measurement)), "unit", *_SHARED_KEYS}


def _seal(fact: object) -> str:
    def plain(value: Any) -> Any:
        """Editors rewrite 1.0 as 1."""
        if isinstance(value, Interval):
            return [plain(each) for each in asdict(value).values()]
        if isinstance(value, (Finding, Measurement)):
            return [plain(getattr(value, each.name)) for each in fields(value)]
        return float(value) if type(value) is int else sorted(value) if isinstance(value, frozenset) else value

    return f"{zlib.crc32(ascii(plain(fact)).encode()):08x}"


def as_json(patient: Patient) -> dict[str, Any]:
    def evidence(fact: Finding | Measurement) -> dict[str, Any]:
        return {"evidence": patient.words(fact.evidence), "evidence_span": fact.evidence, "seal": _seal(fact)}

    findings = [
        {
            **asdict(each.mention),
            "name": concept(each.mention.concept_id).name,
            **asdict(each.context),
            **{name: getattr(each, name) for name in _TIMING},
            **evidence(each),
        }
        for each in patient.findings
    ]
    measurements = [
        {**asdict(each), "unit": VARIABLES[each.variable].unit or None, **evidence(each)}
        for each in patient.measurements
    ]
    return {
        "patient": one_line(patient.id),
        **{name: getattr(patient, name) for name in ("age_years", "age_evidence", "sex", "sex_evidence")},
        "findings": findings,
        "measurements": measurements,
        "warnings": patient.warnings,
        "note": patient.note,
        "background": patient.background,
        "seals": {name: _seal(getattr(patient, name)) for name in ("note", "age_years", "sex")},
    }


def saved_record(value: dict[str, Any], origin: str, fallback_id: str) -> Record:
    id = Node(value)["patient"].digits() or Node(value)["id"].digits() or fallback_id
    return Record(one_line(id), origin, Saved(value))


@dataclass(frozen=True, slots=True)
class Saved:
    value: dict[str, Any]

    def read(self, id: str) -> Patient:
        saved = Node(self.value)
        note, seals = saved["note"].text() or "", saved["seals"]
        is_sealed = bool(note and seals["note"].text())
        if is_sealed and seals["note"].text() != _seal(note):
            raise CtdbError('"note" was changed, so the facts no longer fit it; edit the facts, or the original note')
        if len(note) > 2 * LONGEST_NOTE:
            raise CtdbError(TOO_LONG)
        patient = read_note(id, note) if note and not is_sealed else Patient(id, note)
        if is_sealed:
            spans = sorted({_span(each.value, note) for each in saved["background"].each()} - {NOWHERE})
            if sum(end - start for start, end in spans) <= len(note):
                patient = replace(patient, background=tuple(spans))
        patient, lines = _person(saved, patient)
        findings, measurements = list(patient.findings), list(patient.measurements)
        for key in ("findings", "measurements"):
            for number, node in enumerate(saved[key].each(), 1):
                try:
                    fact = (_finding if key == "findings" else _measurement)(
                        Node(node.value), note if is_sealed else ""
                    )
                except CtdbError as error:
                    raise CtdbError(f"{key}, item {number}: {error}") from None
                is_own = not is_sealed or node["seal"].value != _seal(fact)
                if isinstance(fact, Measurement):
                    lines.append(typed.value_line(fact)) if is_own else measurements.append(fact)
                else:
                    findings += [fact] if fact.evidence != NOWHERE else []
                    lines += [typed.finding_line(fact)] if is_own else []
                if len(lines) > MOST_CORRECTIONS:
                    check_agreement(lines)
        if not note and not lines:
            raise CtdbError("there is neither a note nor a fact")
        if note:
            check_agreement(lines)
        warnings = tuple(one_line(each) for each in saved["warnings"].texts() if each)
        patient = replace(patient, findings=tuple(findings), measurements=tuple(measurements), warnings=warnings)
        return correct(patient, Corrections(tuple(lines)))


def _person(saved: Node, patient: Patient) -> tuple[Patient, list[Line]]:
    lines, age = [], saved["age_years"] if saved["age"].value is None else saved["age"]
    years = _interval(age) if isinstance(age.value, dict) or age.value is None else typed.read_age(age.digits() or "")
    if years and (years.low or 0) > typed.OLDEST:
        raise CtdbError(f"the age is over {typed.OLDEST}")
    if patient.note and saved["seals"]["age_years"].text() == _seal(years):
        patient = replace(patient, age_years=years, age_evidence=_words(saved["age_evidence"]))
    elif years:
        lines.append(typed.age_line(years))
    sex = typed.read_sex(saved["sex"].text() or "")
    if patient.note and saved["seals"]["sex"].text() == _seal(sex):
        patient = replace(patient, sex=sex, sex_evidence=_words(saved["sex_evidence"]))
    elif sex:
        lines.append(typed.sex_line(sex))
    return patient, lines


def _words(node: Node) -> str | None:
    text = node.text()
    return text and clean(text)


def _check_keys(node: Node, known: set[str]) -> None:
    if not isinstance(node.value, dict) or not known.issuperset(node.value):
        raise CtdbError(f"it should be an object, with no keys but {', '.join(sorted(known))}")


def _number(node: Node) -> float | None:
    value = node.value
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 <= value < 1e15 or math.isnan(value):
        raise CtdbError(f"{node.path.lstrip('.')} should be a number, and not negative")
    return value


def _interval(node: Node) -> Interval | None:
    if not isinstance(node.value, dict):
        point = _number(node)
        return None if point is None else Interval(point, point)
    low, high = _number(node["low"]), _number(node["high"])
    found = Interval(low, high, *(node[side].flag() is not False for side in ("low_inclusive", "high_inclusive")))
    if (low is None and high is None) or not overlap([[found]]) or (high is not None and (low or 0) > high):
        raise CtdbError(f"{node.path.lstrip('.')} holds no number: change both low and high, or write one number")
    return found


def _span(ends: object, note: str) -> Span:
    match ends:
        case [int(start), int(end)] if 0 <= start < end <= len(note):
            return start, end
    return NOWHERE


def _finding(node: Node, note: str) -> Finding:
    _check_keys(node, _FINDING_KEYS)
    concept_id, name = node["concept_id"].text(), node["name"].text()
    flags = {flag: bool(node[flag].flag()) for flag in _FLAGS}
    state: typed.State = "absent" if flags["negated"] else "past" if node["ended"].flag() else "present"
    (named,) = typed.read_finding(concept_id or name or "", state).findings
    known = concept(named.mention.concept_id)
    if concept_id and name and name != known.name:
        raise CtdbError('"name" and "concept_id" disagree; keep the one that you mean')
    start, end = _span([node["start"].value, node["end"].value], note)
    mention = Mention(start, end, note[start:end], known.id, node["category"].text() or known.category)
    is_real = not (flags["negated"] or flags["hypothetical"])
    ended = is_real and bool(node["ended"].flag())
    stated = node["current"].flag()
    is_current = named.current and not any(flags.values()) if stated is None else stated
    finding = Finding(
        mention,
        Context(**flags),
        _span(node["evidence_span"].value, note) if end else NOWHERE,
        is_current,
        bool(node["ended"].flag()),
        _interval(node["days_ago"]),
        named.qualifiers | {one_line(each) for each in node["qualifiers"].texts() if each},
        _words(node["section"]),
    )
    if node["seal"].value == _seal(finding):
        return finding
    # One changed flag is enough: the others give way to it.
    is_current = is_current and is_real and not (ended or flags["family"] or flags["historical"])
    days_ago = finding.days_ago if is_real else None
    return replace(finding, current=is_current and not days_ago, ended=ended, days_ago=days_ago)


def _measurement(node: Node, note: str) -> Measurement:
    _check_keys(node, _VALUE_KEYS)
    variables = typed.read_variable(node["variable"].text() or "")
    if len(variables) != 1:
        raise CtdbError('"variable" is not a known test or score')
    (variable,), unit, side = variables, node["unit"].text() or "", node["relative_to"].text()
    if side not in (None, "uln", "lln"):
        raise CtdbError('"relative_to" should be null, "uln" or "lln"')
    uln, lln = _number(node["uln"]), _number(node["lln"])
    if not isinstance(node["value"].value, dict):
        (line,) = typed.read_values(variables, node["value"].digits() or "", f"x {side.upper()}" if side else unit)
        return replace(line.measurements[0], uln=uln, lln=lln)
    value = cast(Interval, _interval(node["value"]))
    if not side and unit not in ("", variable.unit):
        raise CtdbError('with another "unit", write "value" as one number')
    evidence = _span(node["evidence_span"].value, note)
    found = Measurement(variable.name, value, evidence, cast(Literal["uln", "lln"] | None, side), uln, lln)
    is_point = value.low is not None and value.low == value.high and not side
    if is_point and node["seal"].value != _seal(found) and convert(variable, value.low or 0, variable.unit) is None:
        raise CtdbError("the value is not a possible one")
    return found
