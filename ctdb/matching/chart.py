"""A patient's facts in the form that the SQL verdict functions take."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import orjson

from ctdb.language.facts import Finding, Interval
from ctdb.language.qualifiers import GRADES
from ctdb.language.traits import CANCER, METASTASIS, SECOND_CANCER, has_trait, is_a, ruled_out_by, trait
from ctdb.language.vocabulary import ancestors
from ctdb.patient import Patient
from ctdb.store.numbers import range_literal

_NOW = Interval(0, 0)
_IMPLIED_QUALIFIERS = {
    "severe": ("significant", "serious"),
    "serious": ("significant",),
    "life-threatening": ("serious", "severe", "significant"),
    "major": ("significant",),
    "decompensated": ("uncontrolled", "severe", "significant"),
    "uncontrolled": ("significant", "active"),
    "metastatic": ("advanced",),
    "oral": ("systemic",),
    "intravenous": ("systemic", "parenteral"),
    "intramuscular": ("systemic", "parenteral"),
}
# As a criterion would word them.
_OPPOSITE_GRADES = {"mild": ("severe", "moderate|severe"), "severe": ("mild", "mild|moderate")}


@dataclass(frozen=True, slots=True)
class _Fact:
    concept_id: str
    state: str  # present, absent, possible or inapplicable
    evidence: str | None
    subject: str = "patient"
    ongoing: bool = False
    ended: bool = False
    ever: bool = False  # of a denial: never had, not only not now
    days_ago: Interval | None = None
    qualifiers: tuple[str, ...] = ()
    is_symptom: bool = False


def chart(patient: Patient) -> str:
    """As JSON."""
    values = [
        {**asdict(each), "value": range_literal(each.value), "evidence": patient.words(each.evidence)}
        for each in patient.measurements
    ]
    age = patient.age_years and range_literal(patient.age_years)
    if age:
        values.append({"variable": "age", "value": age, "evidence": patient.age_evidence})
    facts = list(_reconciled(list(dict.fromkeys(_facts(patient)))))
    facts += _opposites(facts)
    return orjson.dumps(
        {
            "age": age,
            "age_evidence": patient.age_evidence,
            "sex": patient.sex,
            "sex_evidence": patient.sex_evidence,
            "values": values,
            "findings": [
                {**asdict(fact), "days_ago": fact.days_ago and range_literal(fact.days_ago)} for fact in facts
            ],
        }
    ).decode()


def _facts(patient: Patient) -> Iterator[_Fact]:
    second_cancers = set(_second_cancers(patient.findings))
    for finding in patient.findings:
        if fact := _fact(finding, patient.words(finding.evidence)):
            yield replace(fact, qualifiers=(*fact.qualifiers, SECOND_CANCER)) if finding in second_cancers else fact
            if "metastatic" in fact.qualifiers and fact.state == "present":
                yield replace(fact, concept_id=METASTASIS)
            if fact.state == "present" and fact.subject == "patient" and fact.ongoing:
                yield from (_Fact(each, "absent", fact.evidence) for each in ruled_out_by(fact.concept_id))
    if patient.sex == "MALE":
        yield from (_Fact(each, "inapplicable", patient.sex_evidence) for each in sorted(trait("female").exactly))


def _fact(finding: Finding, evidence: str) -> _Fact | None:
    context, concept_id = finding.context, finding.mention.concept_id
    is_allergy = "allergy" in finding.qualifiers
    subject = "allergy" if is_allergy else "family" if context.family else "patient"
    is_doubtful = context.uncertain or (context.hypothetical and not is_allergy)
    qualifiers = finding.qualifiers - {"allergy"}
    lasts = _lasts(finding)
    if context.negated:
        ever = (
            context.historical or lasts or _is_event(finding) or subject != "patient"
        ) and "current" not in qualifiers
        denial = _Fact(concept_id, "absent", evidence, subject, ever=ever, qualifiers=_sorted(qualifiers - {"current"}))
        return None if is_doubtful else denial
    if is_doubtful:
        return _Fact(concept_id, "possible", evidence, subject)

    is_recent = not context.historical and finding.mention.category not in ("procedure", "drug")
    ongoing = not finding.ended and (finding.current or lasts or is_recent)
    days_ago = _NOW if finding.current or (lasts and ongoing) else finding.days_ago
    qualifiers |= {implied for each in qualifiers for implied in _IMPLIED_QUALIFIERS.get(each, ())}
    if finding.current and qualifiers.isdisjoint(("inactive", "latent", "stable", "controlled", "asymptomatic")):
        qualifiers |= {"active"}
    is_symptom = finding.mention.category == "symptom"
    return _Fact(
        concept_id,
        "present",
        evidence,
        subject,
        ongoing,
        finding.ended,
        False,
        days_ago,
        _sorted(qualifiers),
        is_symptom,
    )


def _sorted(words: frozenset[str]) -> tuple[str, ...]:
    return tuple(sorted(words))


def _is_event(finding: Finding) -> bool:
    return has_trait(finding.mention.concept_id, "event")


def _lasts(finding: Finding) -> bool:
    """A history of diabetes is diabetes; a history of pneumonia is not pneumonia."""
    mention = finding.mention
    is_chronic = "chronic" in finding.qualifiers or not has_trait(mention.concept_id, "passing")
    return mention.category in ("condition", "biomarker") and is_chronic and not _is_event(finding)


def _second_cancers(findings: Sequence[Finding]) -> list[Finding]:
    sites = trait("site").exactly
    cancers = [
        (finding, sites.intersection(ancestors(finding.mention.concept_id)))
        for finding in findings
        if finding.is_had
        and is_a(finding.mention.concept_id, CANCER)
        and not is_a(finding.mention.concept_id, METASTASIS)
    ]
    placed = sorted((pair for pair in cancers if pair[1]), key=lambda pair: pair[0].context.historical)
    return [finding for finding, own in placed if own.isdisjoint(placed[0][1])]


def _reconciled(facts: Sequence[_Fact]) -> Iterator[_Fact]:
    """What a note both states and denies was once so, but may not be now. A denial does not reach a stated kind."""
    stated = {
        (above, fact.subject) for fact in facts if fact.state == "present" for above in ancestors(fact.concept_id)
    }
    denied = {(fact.concept_id, fact.subject) for fact in facts if fact.state == "absent" and not fact.qualifiers}
    for fact in facts:
        if fact.state == "present" and (fact.concept_id, fact.subject) in denied:
            yield fact if fact.ended else replace(fact, state="possible")
        elif fact.state != "absent" or fact.qualifiers or (fact.concept_id, fact.subject) not in stated:
            yield fact


def _opposites(facts: Sequence[_Fact]) -> list[_Fact]:
    """With no metastases no cancer is metastatic, and a mild disease is not a severe one."""
    own = [fact for fact in facts if fact.subject == "patient"]
    found = []
    for fact in own:
        if fact.state == "absent" and fact.concept_id == METASTASIS and not fact.qualifiers:
            if not any(is_a(each.concept_id, METASTASIS) and each.state != "absent" for each in own):
                found.append(_Fact(CANCER, "absent", fact.evidence, qualifiers=("metastatic",)))
        elif fact.state == "present" and fact.ongoing and not fact.is_symptom and (grade := _only_grade(fact, own)):
            found += [
                _Fact(fact.concept_id, "absent", fact.evidence, qualifiers=(each,))
                for each in _OPPOSITE_GRADES.get(grade, ())
            ]
    return found


def _only_grade(fact: _Fact, facts: Sequence[_Fact]) -> str | None:
    if set(GRADES).isdisjoint(fact.qualifiers):
        return None
    related = (each for each in facts if is_a(each.concept_id, fact.concept_id))
    grades = {word for each in related for word in each.qualifiers if word in GRADES}
    return grades.pop() if len(grades) == 1 else None
