"""FHIR R4 bundles: sorts the resources by patient, and sets each patient's facts out on a sheet."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from ctdb.errors import CtdbError
from ctdb.language.notes import LONGEST_NOTE
from ctdb.patient import Patient
from ctdb.patients import typed
from ctdb.patients.birth import age_on
from ctdb.patients.fhir_elements import Period, period, when
from ctdb.patients.fhir_findings import CANCERS, LASTING, PAST, READERS, Listed
from ctdb.patients.fhir_observations import Result, latest_lines, read_observation, read_stages
from ctdb.patients.records import Record, Unreadable
from ctdb.patients.sheet import Line, one_line, with_lines
from ctdb.sources.node import Node

_MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class Entry:
    """`number` counts from 1. `drug` is the Medication that the resource refers to."""

    number: int
    resource: dict[str, Any]
    drug: dict[str, Any] | None = None

    def __str__(self) -> str:
        return f"{self.resource['resourceType']} in entry {self.number}"


def read_bundle(bundle: object, origin: str, name: str | None) -> Iterator[Record | Unreadable]:
    """A bundle's only patient goes by `name`, as a note does; several go by their own ids. Raises CtdbError."""
    root = Node(bundle, "Bundle")
    by_address: dict[str, Entry] = {}
    entries = []
    for number, node in enumerate(_entries(root), 1):
        resource = node["resource"].value
        if isinstance(resource, dict) and isinstance(kind := resource.get("resourceType"), str):
            entries.append(entry := Entry(number, resource))
            id = resource.get("id")
            for address in (node["fullUrl"].text(), *((f"{kind}/{id}", f"urn:uuid:{id}") if id else ())):
                by_address.setdefault(_address(address), entry)
    by_address.pop("", None)
    people = [each for each in entries if each.resource["resourceType"] == "Patient"]
    people = [each for each in people if by_address.get(f"Patient/{each.resource.get('id')}", each) is each]
    if not people:
        raise CtdbError("the bundle has no Patient resource")
    own: dict[int, list[Entry]] = {each.number: [] for each in people}
    strays: list[Entry] = []
    for entry in entries:
        if entry.resource["resourceType"] in (*READERS, "Observation"):
            subject = entry.resource.get("subject") or entry.resource.get("patient")
            owner = people[0] if len(people) == 1 and not _reference(subject) else _target(subject, entry, by_address)
            drug = _target(entry.resource.get("medicationReference"), entry, by_address)
            own.get(owner.number if owner else 0, strays).append(replace(entry, drug=drug.resource if drug else None))
    is_partial = any(link["relation"].text() == "next" for link in root["link"].each())
    for person in people:
        id = name if len(people) == 1 and name else one_line(str(person.resource.get("id") or f"entry {person.number}"))
        chart = Chart(
            person.resource, tuple(own[person.number]), tuple(strays if person is people[0] else ()), is_partial
        )
        yield Record(id, origin if len(people) == 1 else f"{origin}, entry {person.number}", chart)


def _entries(bundle: Node) -> Iterator[Node]:
    """The answer to a batch holds a bundle for each search."""
    for entry in bundle["entry"].each():
        resource = entry["resource"]
        is_bundle = isinstance(resource.value, dict) and resource["resourceType"].value == "Bundle"
        yield from resource["entry"].each() if is_bundle else [entry]


def _address(reference: str | None) -> str:
    """https://host/fhir/Patient/7/_history/2 is Patient/7."""
    return "/".join((reference or "").partition("/_history/")[0].split("/")[-2:])


def _reference(link: object) -> str | None:
    found = link.get("reference") if isinstance(link, dict) else link
    return None if found is None else str(found)


def _target(link: object, entry: Entry, by_address: dict[str, Entry]) -> Entry | None:
    reference = _reference(link) or ""
    if not reference.startswith("#"):
        return by_address.get(_address(reference))
    inner = entry.resource.get("contained")
    for each in inner if isinstance(inner, list) else ():
        if isinstance(each, dict) and each.get("id") == reference[1:] and each.get("resourceType") != "Patient":
            return Entry(0, each)
    return by_address.get(f"Patient/{reference[1:]}")


@dataclass(frozen=True, slots=True)
class Chart:
    """One patient's resources. `strays` belong to nobody in the bundle."""

    person: dict[str, Any]
    entries: tuple[Entry, ...]
    strays: tuple[Entry, ...]
    is_partial: bool

    def read(self, id: str) -> Patient:
        today, faults = date.today(), _Faults()
        lines = _person(Node(self.person, "Patient"), today, faults.warnings)
        newest = max((each.last.date() for each in map(_dated, self.entries) if each), default=today)
        newest = min(newest, today)
        listed, results = faults.read(self.entries, today, newest)
        faults.read(self.strays, today, newest)
        for stray in self.strays:
            faults.add(stray, "it is about a patient who is not in the bundle")
        # A drug that is ordered every month is one fact, and its latest entry says the most.
        listed.sort(key=lambda each: (each.rank, -each.time.last.timestamp() if each.time else 0))
        distinct: dict[object, Listed] = {}
        for each in listed:
            distinct.setdefault(each.key, each)
        # Trials are sought for the conditions. The rest of a long record would outweigh them.
        has_condition = any(each.rank <= LASTING for each in listed)
        findings = [
            replace(each, line=replace(each.line, is_searched=each.rank <= (LASTING if has_condition else PAST)))
            for each in distinct.values()
        ]
        defining, values, stale = latest_lines(
            results, [each.line for each in findings], today, newest, _born(self.person)
        )
        leading = [each.line for each in findings if each.rank == CANCERS]
        lines += [*leading, *defining, *(each.line for each in findings if each.rank > CANCERS), *values]
        warnings = faults.summary()
        if stale:
            warnings.append(f"too old to decide a criterion, and left out: {', '.join(stale)}")
        if (today - newest).days > 365:
            warnings.append(f"the newest entry is from {newest}; what was active then is taken as current")
        if self.is_partial:
            warnings.append("the bundle is one page of several, so facts may be missing")
        if not lines:
            raise CtdbError("the bundle says nothing of the patient that can be used")
        patient = with_lines(Patient(id, "", warnings=tuple(warnings)), lines)
        if len(patient.note) > LONGEST_NOTE:
            raise CtdbError(f"the patient's facts fill more than {LONGEST_NOTE:,} characters; export fewer years")
        return patient


def _born(person: dict[str, Any]) -> date | None:
    with suppress(CtdbError):
        return born.last.date() if (born := period(Node(person)["birthDate"])) else None
    return None


def _dated(entry: Entry) -> Period | None:
    try:
        return when(Node(entry.resource), "effective", "performed", "authoredOn", "recordedDate", "onset")
    except CtdbError:
        return None


class _Faults:
    """Reads resources one by one, so that a faulty one spoils only itself."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._by_cause: dict[str, list[Entry]] = {}

    def add(self, entry: Entry, cause: str) -> None:
        self._by_cause.setdefault(cause, []).append(entry)

    def read(self, entries: tuple[Entry, ...], today: date, newest: date) -> tuple[list[Listed], list[Result]]:
        listed: list[Listed] = []
        results: list[Result] = []
        for entry in entries:
            kind = entry.resource["resourceType"]
            node = Node(entry.resource, kind)
            try:
                if node["modifierExtension"].each():
                    raise CtdbError("a modifier extension changes its meaning")
                if kind == "Observation":
                    found = list(read_observation(node))
                else:
                    facts = list(READERS[kind](node, Node(entry.drug, "Medication"), today, newest))
                    found = list(read_stages(node, [each.line for each in facts]))
                    listed += facts
            except CtdbError as error:
                self.add(entry, str(error))
            else:
                results += found
                for each in found:
                    if each.fault:
                        self.add(entry, each.fault)
        return listed, results

    def summary(self) -> list[str]:
        warnings = list(self.warnings)
        for cause, entries in self._by_cause.items():
            names = ", ".join(map(str, entries[:_MOST_NAMED]))
            more = f" and {len(entries) - _MOST_NAMED} more" if len(entries) > _MOST_NAMED else ""
            warnings.append(f"left out {names}{more}: {cause}")
        return warnings


def _person(person: Node, today: date, warnings: list[str]) -> list[Line]:
    lines = []
    died = person["deceasedDateTime"].value
    if died or person["deceasedBoolean"].value is True:
        lines.append(Line("Deceased"))
        warnings.append("THE PATIENT IS RECORDED AS DECEASED")
    try:
        if not (born := period(person["birthDate"])):
            raise CtdbError("Patient.birthDate is missing")
        death = period(person["deceasedDateTime"])
        years = age_on(min(today, death.last.date()) if death else today, born.first.date(), born.last.date())
        lines.append(typed.age_line(years))
    except CtdbError as error:
        warnings.append(f"{error}, so the age is unknown and no age limit applies")
    gender = person["gender"].value
    # The gender is an administrative one. Where the sex at birth differs, either may be what a trial means.
    at_birth = {
        each["valueCode"].text()
        for each in person["extension"].each()
        if (each["url"].text() or "").endswith("us-core-birthsex")
    }
    if gender in ("female", "male") and at_birth.isdisjoint({"F", "M"} - {str(gender)[0].upper()}):
        lines.append(typed.sex_line("FEMALE" if gender == "female" else "MALE"))
    elif gender not in (None, "female", "male", "other", "unknown"):
        warnings.append("Patient.gender is not one of FHIR's codes, so the sex is unknown")
    return lines
