"""A registry record, the same whichever format it came in."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from ctdb.language.facts import Age, Interval


@dataclass(frozen=True, slots=True)
class Intervention:
    name: str
    intervention_type: str | None = None


@dataclass(frozen=True, slots=True)
class Contact:
    name: str | None = None
    phone: str | None = None
    email: str | None = None


@dataclass(frozen=True, slots=True)
class Site:
    name: str | None = None
    city: str | None = None
    state: str | None = None
    zip: str | None = None
    country: str | None = None
    status: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    contact: Contact | None = None


@dataclass(frozen=True, slots=True)
class Trial:
    """Codes are spelled as in API v2 (`ACTIVE_NOT_RECRUITING`, `PHASE1/PHASE2`); what is not given is None."""

    nct_id: str
    brief_title: str
    official_title: str | None = None
    brief_summary: str | None = None
    detailed_description: str | None = None
    overall_status: str | None = None
    phase: str | None = None
    study_type: str | None = None
    enrollment: int | None = None
    sponsor: str | None = None
    start_date: date | None = None
    completion_date: date | None = None
    last_update_posted_date: date | None = None
    sex: Literal["ALL", "FEMALE", "MALE"] = "ALL"
    min_age: Age | None = None
    max_age: Age | None = None
    healthy_volunteers: bool | None = None
    eligibility: str | None = None
    conditions: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    mesh_terms: tuple[str, ...] = ()
    interventions: tuple[Intervention, ...] = ()
    sites: tuple[Site, ...] = ()
    contact: Contact | None = None

    @property
    def age_years(self) -> Interval:
        """The ages that the registry's fields admit. Fields that contradict each other rule nobody out."""
        low = self.min_age.years.low if self.min_age else None
        high = self.max_age.years.high if self.max_age else None
        if low is not None and high is not None and low >= high:
            return Interval()
        return Interval(low, high, high_inclusive=False)
