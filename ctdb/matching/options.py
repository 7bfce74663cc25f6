"""What a match can be asked for."""

import json
from dataclasses import asdict, dataclass

from ctdb.errors import CtdbError

ITTC_RUNS = ("ittc1", "ittc2", "ittc3", "ittc4", "ittc5")
RUNS = ("default", *ITTC_RUNS, "dense")
# The empty string stands for a record that gives no status.
OPEN_STATUSES = ("RECRUITING", "NOT_YET_RECRUITING", "ENROLLING_BY_INVITATION", "AVAILABLE", "")
STATUSES = (
    *OPEN_STATUSES[:-1],
    *("ACTIVE_NOT_RECRUITING", "SUSPENDED", "TERMINATED", "COMPLETED", "WITHDRAWN", "NO_LONGER_AVAILABLE"),
    *("TEMPORARILY_NOT_AVAILABLE", "APPROVED_FOR_MARKETING", "WITHHELD", "UNKNOWN"),
)
EXCLUSION_DEPTH = 10
MOST_RESULTS = 10_000
SOUGHT_DEPTH = 1000  # how far down `ctdb check` looks for its trial
WITHIN_KM = 100
KM_IN = {"km": 1.0, "mi": 1.609344}


@dataclass(frozen=True, slots=True)
class Near:
    """Where distances are measured from. `within_km` None leaves no trial out; `unit` is the one to show."""

    name: str
    latitude: float
    longitude: float
    within_km: float | None = WITHIN_KM
    unit: str = "km"


@dataclass(frozen=True, slots=True)
class Options:
    """`statuses` None takes every status. `countries` are ISO codes. ctdb.matching.filters parses what users type."""

    run: str = "default"
    top: int = 10
    statuses: tuple[str, ...] | None = OPEN_STATUSES
    any_age_and_sex: bool = False
    hide_excluded: bool = False
    exclusion_depth: int = EXCLUSION_DEPTH
    nct_ids: tuple[str, ...] = ()
    phases: tuple[str, ...] = ()
    study_types: tuple[str, ...] = ()
    countries: tuple[str, ...] = ()
    near: Near | None = None

    @property
    def filters(self) -> str | None:
        """The JSON that ctdb_internal.filtered takes."""
        given = {
            "nct_ids": self.nct_ids,
            "phases": self.phases,
            "study_types": self.study_types,
            **self._site_filters(),
        }
        if self.near and self.near.within_km is None:
            del given["near"]
        return json.dumps(used) if (used := {key: value for key, value in given.items() if value}) else None

    @property
    def site_filters(self) -> str:
        """The JSON that ctdb_internal.open_sites takes."""
        return json.dumps(self._site_filters())

    def _site_filters(self) -> dict[str, object]:
        given: dict[str, object] = {"near": asdict(self.near)} if self.near else {}
        if self.countries:
            from ctdb.language.places import country_names

            given["countries"] = [name.lower() for code in self.countries for name in (code, *country_names()[code])]
        return given

    @property
    def status_list(self) -> list[str] | None:
        return None if self.statuses is None else list(self.statuses)

    @property
    def filters_age_and_sex(self) -> bool:
        return not self.any_age_and_sex and self.run not in ITTC_RUNS

    def unfiltered(self, top: int) -> "Options":
        return Options(self.run, top, None, any_age_and_sex=True, exclusion_depth=self.exclusion_depth)


def parse_statuses(words: str) -> tuple[str, ...] | None:
    """ "open", "any", or statuses with commas between them, spelled as on the registry's site or in its API."""
    spelled = "_".join(words.upper().replace("-", " ").replace(",", " , ").split()).replace(
        "ACTIVE_,_NOT", "ACTIVE_NOT"
    )
    names = [name.strip("_").removesuffix("_STATUS") for name in spelled.split(",")]
    for name in names:
        if name not in (*STATUSES, "OPEN", "ANY"):
            raise CtdbError(f"{name.lower()!r} is not a status. Use open, any, or {', '.join(STATUSES).lower()}.")
    if "ANY" in names:
        return None
    return tuple(status for name in names for status in (OPEN_STATUSES if name == "OPEN" else (name,)))
