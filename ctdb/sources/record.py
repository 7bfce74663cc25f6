"""What a trial file is cut into. An origin reads like `a.zip:NCT01.xml`, `b.jsonl:17` or `c.json:study 3`."""

from dataclasses import dataclass

from ctdb.trial import Trial


@dataclass(frozen=True, slots=True)
class Record:
    """The text of one trial, not yet checked, or else the `trial` that the database gave back."""

    origin: str
    raw: bytes
    trial: Trial | None = None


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
