"""BEIR queries: JSON Lines with `_id` and `text`."""

import json
from collections.abc import Iterator
from typing import BinaryIO

from ctdb.language.notes.reader import LONGEST_NOTE, TOO_LONG
from ctdb.patients.records import MOST_BYTES_A_CHARACTER, NOT_UTF8, Record, Unreadable


def read_queries(file: BinaryIO, origin: str) -> Iterator[Record | Unreadable]:
    limit = LONGEST_NOTE * MOST_BYTES_A_CHARACTER
    for number, line in enumerate(iter(lambda: file.readline(limit), b""), 1):
        place = f"{origin}, line {number}"
        if len(line) == limit:
            while line and not line.endswith(b"\n"):
                line = file.readline(limit)
            yield Unreadable(place, TOO_LONG)
        elif line.strip():
            yield _query(line, place)


def _query(line: bytes, place: str) -> Record | Unreadable:
    try:
        query = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return Unreadable(place, NOT_UTF8)
    except (ValueError, RecursionError):
        return Unreadable(place, "the line is not valid JSON")
    match query:
        case {"_id": str() | int() as id, "text": str(text)} if str(id).strip():
            return Record(str(id).strip(), place, text)
    return Unreadable(place, 'a query needs an "_id" and a "text"')
