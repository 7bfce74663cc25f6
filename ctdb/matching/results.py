"""What matching returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from ctdb.language.facts import Kind, Logic
from ctdb.patient import Patient
from ctdb.trial import Contact

TrialVerdict = Literal["possible", "excluded"]
Filter = Literal[
    "status", "age_or_sex", "nct_ids", "phases", "study_types", "countries", "near", "unplaced", "excluded"
]


@dataclass(frozen=True, slots=True)
class Hit:
    """`matched` names the patient's problems that the trial is about."""

    nct_id: str
    score: float
    matched: tuple[str, ...] = ()
    judgment: "Judgment | None" = None  # if the run had to judge the trial


@dataclass(frozen=True, slots=True)
class Judgment:
    """The counts are of top-level criteria."""

    nct_id: str
    verdict: TrialVerdict
    reason: str | None
    evidence: list[str]
    passed: int
    failed: int
    unknown: int


@dataclass(frozen=True, slots=True)
class NearestSite:
    """An open site. With no place to measure from, it is given only when the trial has no other."""

    name: str | None
    city: str | None
    state: str | None
    country: str | None
    status: str | None
    distance_km: float | None
    contact: Contact | None


@dataclass(frozen=True, slots=True)
class Match:
    """`passed`, `failed` and `left_to_check` count top-level criteria. `contact` is the trial's central one."""

    rank: int
    nct_id: str
    title: str
    score: float
    verdict: TrialVerdict
    reason: str | None
    evidence: list[str]
    left_to_check: int
    matched: tuple[str, ...]
    conditions: list[str]
    status: str | None
    phase: str | None
    passed: int
    failed: int
    open_sites: int
    site: NearestSite | None
    contact: Contact | None
    url: str | None


@dataclass(frozen=True, slots=True)
class Hidden:
    """How many trials would be on the list but for these filters."""

    filters: tuple[Filter, ...]
    count: int


@dataclass(frozen=True, slots=True)
class Question:
    """A fact that the note lacks, and how many unknown criteria of which trials it could settle."""

    kind: Literal["measurement", "finding", "sex"]
    id: str
    name: str
    criteria: int
    trials: list[str]


@dataclass(frozen=True, slots=True)
class CheckedCriterion:
    kind: Kind
    position: int
    text: str
    verdict: Literal["pass", "fail", "unknown"]
    evidence: list[str]
    depth: int
    logic: Logic
    cohort: str | None


@dataclass(frozen=True, slots=True)
class Check:
    """`hidden_by` and `rank` say where the trial stands in a match. With neither, the run did not find it."""

    patient: str
    nct_id: str
    title: str
    status: str | None
    verdict: TrialVerdict
    reason: str | None
    evidence: list[str]
    criteria: list[CheckedCriterion]
    hidden_by: tuple[Filter, ...] = ()
    rank: int | None = None


@dataclass(frozen=True, slots=True)
class Screening:
    """All that is reported of one patient. `guesses` name conditions that the note suggests but does not state."""

    patient: Patient
    matches: Sequence[Match]
    questions: Sequence[Question] = ()
    guesses: Sequence[str] = ()
    hidden: Sequence[Hidden] = ()
    criteria: Mapping[str, Sequence[CheckedCriterion]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Coverage:
    """What was searched. The sites are the open ones of the trials searched, counted only when distance matters."""

    data_date: date | None
    open_sites: int = 0
    unplaced_sites: int = 0
