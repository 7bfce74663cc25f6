"""A note in, a patient out."""

import re

from ctdb.errors import CtdbError
from ctdb.language.notes.demographics import read_demographics
from ctdb.language.notes.findings import find_findings
from ctdb.language.notes.sections import find_sections
from ctdb.language.quantities import find_measurements
from ctdb.language.text import clean
from ctdb.patient import Patient

LONGEST_NOTE = 200_000
TOO_LONG = f"the note is longer than {LONGEST_NOTE:,} characters; give one patient's summary"

# Inside a phrase, as typed by a slip. Spaces that set out columns or fields stay.
_DOUBLE_SPACE = re.compile(r"(?<=[\w,]) {2,3}(?=[a-z])")


def read_note(id: str, text: str) -> Patient:
    """Raises CtdbError for a note that is empty or too long."""
    # Cleaning at most halves real text, with its CRLF line ends.
    if len(text) > 2 * LONGEST_NOTE or len(note := _DOUBLE_SPACE.sub(" ", clean(text)).strip()) > LONGEST_NOTE:
        raise CtdbError(TOO_LONG)
    if not note:
        raise CtdbError("the note is empty")
    sections = find_sections(note)
    who = read_demographics(note, sections)
    return Patient(
        id=id,
        note=note,
        age_years=who.age_years,
        sex=who.sex,
        findings=tuple(find_findings(note, sections, who)),
        measurements=tuple(find_measurements(note)),
        age_evidence=who.age_evidence,
        sex_evidence=who.sex_evidence,
    )
