"""Matches as CSV: a row a patient and trial."""

import os
import stat
from contextlib import suppress
from typing import TextIO

from ctdb.matching.results import Match, Screening
from ctdb.reports import wording
from ctdb.reports.safe import write_csv
from ctdb.trial import Contact

COLUMNS = (
    *("patient", "rank", "nct_id", "title", "score", "verdict", "reason", "evidence", "passed", "left_to_check"),
    *("matched", "conditions", "find_out", "status", "phase", "site", "distance_km", "contact_name"),
    *("contact_phone", "contact_email", "url"),
)


def write_header(out: TextIO) -> None:
    # Excel takes a file for UTF-8 only with this mark. A program at the end of a pipe is better off without it.
    with suppress(OSError):
        target = os.fstat(out.fileno())
        if stat.S_ISREG(target.st_mode) and not target.st_size:
            out.write("\ufeff")
    write_csv(out, [COLUMNS])


def write_screening(out: TextIO, screening: Screening) -> None:
    """A patient with no match still has a row, so that nobody drops off the list."""
    rows = [_row(screening, match) for match in screening.matches] or [{"reason": "No trial matches."}]
    write_csv(out, ([screening.patient.id, *map(row.get, COLUMNS[1:])] for row in rows))


def _row(screening: Screening, match: Match) -> dict[str, object]:
    contact = wording.whom_to_call(match) or Contact()
    return {
        **{name: getattr(match, name) for name in COLUMNS if hasattr(match, name)},
        "evidence": "; ".join(match.evidence),
        "matched": "; ".join(match.matched),
        "conditions": "; ".join(match.conditions),
        "find_out": "; ".join(each.name for each in screening.questions if match.nct_id in each.trials),
        "site": match.site and wording.address(match.site),
        "distance_km": match.site and match.site.distance_km,
        "contact_name": contact.name,
        "contact_phone": contact.phone,
        "contact_email": contact.email,
    }
