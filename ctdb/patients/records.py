"""What the reader of a patient format yields."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Note:
    """One patient's text, not yet read. `origin` says where it stands, for messages."""

    id: str
    text: str
    origin: str


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A file, line or topic that gave no patient. `cause` never quotes the note."""

    origin: str
    cause: str

    def __str__(self) -> str:
        return f"{self.origin}: {self.cause}"


NOT_UTF8 = "the text is not UTF-8; save it with the UTF-8 encoding"
# UTF-8 takes up to 4 bytes a character, and JSON's escapes 6.
MOST_BYTES_A_CHARACTER = 6
