"""What the reader of a patient format yields, and how it becomes a patient."""

from dataclasses import dataclass
from typing import Protocol

from ctdb.errors import CtdbError
from ctdb.language.notes import read_note
from ctdb.patient import Patient
from ctdb.patients.corrections import Corrections, correct

NOT_UTF8 = "the text is not UTF-8; save it with the UTF-8 encoding"
# UTF-8 takes up to 4 bytes a character, and JSON's escapes 6.
MOST_BYTES_A_CHARACTER = 6


class Structured(Protocol):
    """A row, a patient's FHIR resources, or saved facts."""

    def read(self, id: str) -> Patient:
        """Raises CtdbError."""


@dataclass(frozen=True, slots=True)
class Record:
    """One patient, not yet read: cheap to make, and picklable. `origin` says where it stands, for messages."""

    id: str
    origin: str
    content: str | Structured
    corrections: Corrections | None = None


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A file, line or topic that gave no patient. `cause` never quotes the note."""

    origin: str
    cause: str

    def __str__(self) -> str:
        return f"{self.origin}: {self.cause}"


def to_patient(record: Record | Unreadable) -> Patient | Unreadable:
    """The costly half of reading, which can run in another process."""
    if isinstance(record, Unreadable):
        return record
    try:
        content = record.content
        patient = read_note(record.id, content) if isinstance(content, str) else content.read(record.id)
        return correct(patient, record.corrections) if record.corrections else patient
    except CtdbError as error:
        return Unreadable(record.origin, str(error))
