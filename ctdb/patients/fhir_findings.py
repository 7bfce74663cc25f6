"""Conditions, medications, procedures, allergies and family history, by their coded status and dates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date

from ctdb.errors import CtdbError
from ctdb.language.facts import Finding, Interval
from ctdb.language.traits import CANCER, METASTASIS, has_trait, is_a, is_kind
from ctdb.language.vocabulary import concept
from ctdb.patients.fhir_elements import Period, codes, names, period, status, when
from ctdb.patients.fhir_names import CONDITIONS, DRUGS, PROCEDURES, Named, ingredients, named
from ctdb.patients.sheet import Line
from ctdb.sources.node import Node

# The order of the lines.
CANCERS, OPEN, LASTING, TAKEN, PAST, ALLERGIES, FAMILY = range(7)

PREGNANCY_DAYS = 300
# Problem lists keep a pneumonia "active" for years.
_PASSING_DAYS = 365
_DOUBTFUL = ("unconfirmed", "provisional", "differential")
_OVER = ("inactive", "remission", "resolved")
_PLANNED = ("intended", "draft", "preparation", "proposal", "plan", "option")


@dataclass(frozen=True, slots=True)
class Listed:
    """A line and its place on the sheet: the lowest `rank` first, and then the latest `time`."""

    line: Line
    rank: int
    time: Period | None

    @property
    def key(self) -> object:
        """The same for entries that repeat each other."""
        facts = tuple(replace(each, days_ago=None) for each in self.line.findings)
        return self.line.before, self.line.label, facts


def _named(code: Node, categories: tuple[str, ...], display: str | None = None) -> Named:
    found = [named(name, categories) for name in (*names(code), *names(Node({"text": display})))]
    if not found:
        what = "has a code and no display name" if codes(code) else "is missing"
        raise CtdbError(f"{code.path} {what}")
    # Another wording must not undo "screening for" or "family history of".
    return found[0] if found[0].is_hedged else next((each for each in found if each.findings), found[0])


def _with(finding: Finding, **flags: bool) -> Finding:
    return replace(finding, context=replace(finding.context, **flags))


def _line(found: Named, state: str, time: Period | None, read: Callable[[Finding], Finding], before: str = "") -> Line:
    aside = " ".join(filter(None, (state, time.words if time else "")))
    findings = []
    for each in map(read, found.findings):
        # To rule out "viral pneumonia of the left lung" is not to rule out pneumonia.
        is_limited = each.context.negated and not found.is_whole and each.mention.category != "drug"
        findings.append(replace(each, qualifiers=each.qualifiers | {"limited"}) if is_limited else each)
    return Line(before, found.label, f" ({aside})" if aside else "", tuple(findings))


def is_pregnancy(concept_id: str) -> bool:
    return is_kind(concept_id, "pregnancy")


def _condition(resource: Node, _drug: Node, today: date, newest: date) -> Iterator[Listed]:
    verified, clinical = status(resource["verificationStatus"]), status(resource["clinicalStatus"])
    if verified == "entered-in-error":
        return
    found = _named(resource["code"], CONDITIONS)
    onset, recorded, end = when(resource, "onset"), when(resource, "recordedDate"), when(resource, "abatement")
    has_abated = any(resource[f"abatement{form}"].value for form in ("String", "Age", "Range"))
    is_back = clinical in ("recurrence", "relapse")
    is_over = clinical in _OVER or (not is_back and (has_abated or (end is not None and end.last.date() <= today)))

    def read(finding: Finding) -> Finding:
        concept_id, context = finding.mention.concept_id, finding.context
        if verified == "refuted":
            return _with(finding, uncertain=True) if context.negated else _with(finding, negated=True)
        if verified in _DOUBTFUL or not finding.is_had:
            return _with(finding, uncertain=context.uncertain or verified in _DOUBTFUL)
        if context.historical:  # the dates are those of the entry, not of the illness
            return finding
        since = onset.since(today) if onset else None
        if has_trait(concept_id, "event") or finding.mention.category == "procedure":
            return replace(_with(finding, historical=True), days_ago=onset.days_ago(today) if onset else None)
        if is_over:
            return replace(_with(finding, historical=True), ended=True, days_ago=end.days_ago(today) if end else since)
        if not is_back and _has_lapsed(finding, onset or recorded, today, newest):
            return replace(_with(finding, historical=True), days_ago=since)
        qualifiers = finding.qualifiers | {"recurrent"} if is_back else finding.qualifiers
        return replace(finding, current=is_back or clinical == "active", qualifiers=qualifiers)

    if verified == "refuted" and not found.findings:
        return  # its words would be searched for
    state = verified if verified in ("refuted", *_DOUBTFUL) else clinical if clinical in _OVER or is_back else ""
    is_dated_event = any(has_trait(each.mention.concept_id, "event") for each in found.findings)
    state = state or ("ended" if is_over else "since" if onset and not is_dated_event else "")
    line = _line(found, state, end if is_over else onset, read)
    is_open = not is_over and verified != "refuted" and not any(each.context.historical for each in line.findings)
    is_cancer = any(map(_is_cancer, line.findings))
    if len(line.findings) == 1 and is_cancer and line.findings[0].is_had and "neoplasm" in line.label.lower():
        # Trials say "breast cancer" where codes say "malignant neoplasm of breast".
        line = replace(line, label=f"{line.label}: {concept(line.findings[0].mention.concept_id).name}")
    is_lasting = is_cancer or any(has_trait(each.mention.concept_id, "event") for each in line.findings)
    yield Listed(line, (CANCERS if is_cancer else OPEN) if is_open else LASTING if is_lasting else PAST, end or onset)


def _is_cancer(finding: Finding) -> bool:
    return any(is_a(finding.mention.concept_id, kind) for kind in (CANCER, METASTASIS))


def _has_lapsed(finding: Finding, began: Period | None, today: date, newest: date) -> bool:
    concept_id = finding.mention.concept_id
    if began is None or _is_cancer(finding) or "chronic" in finding.qualifiers:
        return False
    if is_pregnancy(concept_id):
        return (today - began.last.date()).days > PREGNANCY_DAYS
    is_passing = has_trait(concept_id, "passing") or "acute" in finding.qualifiers
    return is_passing and (newest - began.last.date()).days > _PASSING_DAYS


def _treatment(found: Named, state: str, time: Period | None, days_ago: Interval | None, is_drug: bool) -> Listed:
    def read(finding: Finding) -> Finding:
        if state in _PLANNED:
            return _with(finding, hypothetical=True)
        if state == "not-taken":
            return replace(_with(finding, negated=True), qualifiers=finding.qualifiers | {"current"})
        if state in ("active", "in-progress"):
            return replace(finding, current=finding.is_had)
        if state in ("completed", "stopped"):
            # An operation is over at once, but a pacemaker stays.
            return replace(_with(finding, historical=True), ended=is_drug, days_ago=days_ago)
        return _with(finding, historical=True) if state in ("on-hold", "lapsed") else _with(finding, uncertain=True)

    is_current = state in ("active", "in-progress")
    known = (*_PLANNED, "not-taken", "completed", "stopped", "on-hold", "lapsed")
    words = ("since" if time else "") if is_current else state.replace("-", " ") if state in known else "status unknown"
    return Listed(_line(found, words, time, read), TAKEN if is_current else PAST, time)


def _medication(resource: Node, drug: Node, today: date, newest: date) -> Iterator[Listed]:
    state, intent = resource["status"].text() or "", resource["intent"].text() or ""
    is_forbidden = resource["doNotPerform"].flag()
    if state in ("entered-in-error", "cancelled", "not-done") or (is_forbidden and state != "active"):
        return
    code = drug["code"] if drug.value else resource["medicationCodeableConcept"]
    found = ingredients(_named(code, DRUGS, resource["medicationReference"]["display"].text()))
    end, start = period(resource["effectivePeriod"]["end"]), when(resource, "effective", "authoredOn")
    is_dose = resource.path == "MedicationAdministration"
    if state == "active" and end and end.last.date() < today:
        state = "completed"
    # A statement's or an order's date is when the drug was started, at the latest.
    days_ago = (start.days_ago(today) if end or is_dose else start.since(today)) if start else None
    state = "not-taken" if is_forbidden else intent if intent in _PLANNED else state
    is_old = start is not None and not end and (newest - start.last.date()).days > _PASSING_DAYS
    if (
        state == "active"
        and is_old
        and any(is_kind(each.mention.concept_id, "chemotherapy") for each in found.findings)
    ):
        state = "lapsed"  # a course is over in months, whether or not its order was closed
    if found.findings or state != "not-taken":
        yield _treatment(found, state, start, days_ago, is_drug=True)


def _procedure(resource: Node, _drug: Node, today: date, _newest: date) -> Iterator[Listed]:
    state = resource["status"].text() or ""
    if state not in ("entered-in-error", "not-done") and (found := _named(resource["code"], PROCEDURES)).findings:
        time = when(resource, "performed")
        is_open = resource["performedPeriod"].value and not resource["performedPeriod"]["end"].value
        days_ago = (time.since(today) if is_open else time.days_ago(today)) if time else None
        yield _treatment(found, state, time, days_ago, is_drug=False)


def _allergy(resource: Node, _drug: Node, _today: date, _newest: date) -> Iterator[Listed]:
    verified, clinical = status(resource["verificationStatus"]), status(resource["clinicalStatus"])
    if verified == "entered-in-error":
        return
    found = _named(resource["code"], DRUGS)
    if found.label.lower().startswith("no ") or not found.findings:
        return
    is_doubtful = verified in _DOUBTFUL or clinical in _OVER

    def read(finding: Finding) -> Finding:
        allergen = _with(finding, hypothetical=True, negated=verified == "refuted", uncertain=is_doubtful)
        return replace(allergen, qualifiers=frozenset({"allergy"}))

    state = verified if verified in ("refuted", *_DOUBTFUL) else clinical if clinical in _OVER else ""
    yield Listed(
        _line(found, state, None, read, "" if "allerg" in found.label.lower() else "Allergy: "), ALLERGIES, None
    )


def _family(resource: Node, _drug: Node, _today: date, _newest: date) -> Iterator[Listed]:
    if resource["status"].text() != "entered-in-error":
        for condition in resource["condition"].each():
            if (found := _named(condition["code"], CONDITIONS)).findings:
                yield Listed(
                    _line(found, "", None, lambda each: _with(each, family=True), "In the family: "), FAMILY, None
                )


READERS: dict[str, Callable[[Node, Node, date, date], Iterator[Listed]]] = {
    "Condition": _condition,
    "MedicationRequest": _medication,
    "MedicationStatement": _medication,
    "MedicationAdministration": _medication,
    "Procedure": _procedure,
    "AllergyIntolerance": _allergy,
    "FamilyMemberHistory": _family,
}
