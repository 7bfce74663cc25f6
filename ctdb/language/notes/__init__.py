"""What a clinical note says of its patient: age, sex, findings and measurements."""

from ctdb.language.notes.reader import LONGEST_NOTE, read_note

__all__ = ["LONGEST_NOTE", "read_note"]
