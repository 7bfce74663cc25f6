"""What a trial file is cut into. An origin reads like `a.zip:NCT01.xml`, `b.jsonl:17` or `c.json:study 3`."""

from dataclasses import dataclass

MAX_RECORD_BYTES = 64 * 2**20
TOO_LARGE = f"the record is larger than {MAX_RECORD_BYTES // 2**20} MB"


@dataclass(frozen=True, slots=True)
class Record:
    """The XML or JSON of one trial, not yet checked."""

    origin: str
    raw: bytes


@dataclass(frozen=True, slots=True)
class Rejected:
    """A file or record that cannot be read."""

    origin: str
    cause: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file in a folder or archive that plainly is no trial file."""

    origin: str
    cause: str


Piece = Record | Rejected | Skipped
