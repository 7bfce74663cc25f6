"""Keeps text from trials, notes and file names as text, in a terminal and in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import TextIO

import orjson

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def printable(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text))


def json_line(value: object) -> str:
    # JSON itself escapes only the control characters below the space.
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", orjson.dumps(value, default=_plain).decode())


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) and abs(value) < 2**63 else float(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)


def write_csv(out: TextIO, rows: Iterable[Iterable[object]]) -> None:
    csv.writer(out, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from running the text as a formula."""
    if isinstance(value, (list, dict)):
        value = json_line(value)
    if not isinstance(value, str):
        return value
    return printable(f"'{value}" if _FORMULA.match(value) else value)
