"""What a match can be asked for."""

import json
from dataclasses import dataclass

from ctdb.errors import CtdbError

RUNS = ("default", "ittc1", "ittc2", "ittc3", "ittc4", "ittc5")
# The empty string stands for a record that gives no status.
OPEN_STATUSES = ("RECRUITING", "NOT_YET_RECRUITING", "ENROLLING_BY_INVITATION", "AVAILABLE", "")
STATUSES = (
    *OPEN_STATUSES[:-1],
    *("ACTIVE_NOT_RECRUITING", "SUSPENDED", "TERMINATED", "COMPLETED", "WITHDRAWN", "NO_LONGER_AVAILABLE"),
    *("TEMPORARILY_NOT_AVAILABLE", "APPROVED_FOR_MARKETING", "WITHHELD", "UNKNOWN"),
)
EXCLUSION_DEPTH = 10
MOST_RESULTS = 10_000


@dataclass(frozen=True, slots=True)
class Options:
    """`statuses` None takes every status."""

    run: str = "default"
    top: int = 10
    statuses: tuple[str, ...] | None = OPEN_STATUSES
    any_age_and_sex: bool = False
    hide_excluded: bool = False
    exclusion_depth: int = EXCLUSION_DEPTH
    nct_ids: tuple[str, ...] = ()

    @property
    def filters(self) -> str | None:
        """The JSON that ctdb_internal.filtered takes."""
        return json.dumps({"nct_ids": self.nct_ids}) if self.nct_ids else None

    @property
    def status_list(self) -> list[str] | None:
        return None if self.statuses is None else list(self.statuses)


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
