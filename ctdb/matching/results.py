"""What matching returns."""

from dataclasses import dataclass
from typing import Literal

from ctdb.language.facts import Kind, Logic

TrialVerdict = Literal["possible", "excluded"]


@dataclass(frozen=True, slots=True)
class Hit:
    """`matched` names the patient's problems that the trial is about."""

    nct_id: str
    score: float
    matched: tuple[str, ...] = ()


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
class Match:
    rank: int
    nct_id: str
    title: str
    score: float
    verdict: TrialVerdict
    reason: str | None
    evidence: list[str]
    left_to_check: int
    matched: tuple[str, ...]
    status: str | None
    phase: str | None


@dataclass(frozen=True, slots=True)
class Hidden:
    """How many of the best text matches each filter kept out of the list."""

    by_status: int = 0
    by_age_or_sex: int = 0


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
    patient: str
    nct_id: str
    title: str
    status: str | None
    verdict: TrialVerdict
    reason: str | None
    evidence: list[str]
    criteria: list[CheckedCriterion]
