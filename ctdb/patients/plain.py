"""A file that is one note."""

from collections.abc import Iterator
from typing import BinaryIO

from ctdb.language.notes.reader import LONGEST_NOTE, TOO_LONG
from ctdb.patients.records import MOST_BYTES_A_CHARACTER, NOT_UTF8, Record, Unreadable


def read_plain(file: BinaryIO, origin: str, id: str) -> Iterator[Record | Unreadable]:
    limit = LONGEST_NOTE * MOST_BYTES_A_CHARACTER
    data = file.read(limit + 1)
    try:
        yield Unreadable(origin, TOO_LONG) if len(data) > limit else Record(id, origin, data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        yield Unreadable(origin, NOT_UTF8)
