"""CSV and TSV lists, with commas, semicolons, tabs or bars."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

from ctdb.language.notes.reader import LONGEST_NOTE, TOO_LONG
from ctdb.patients.columns import is_header, plain_role
from ctdb.patients.lists import HEADER_WITHIN, MOST_COLUMNS, Cells, Roll, read_list
from ctdb.patients.records import Record, Unreadable

LONGEST_ROW = 5 * LONGEST_NOTE
_MOST_BAD_QUOTES = 50
_SEPARATORS = ",;\t|"
_BAD_QUOTE = "a quotation mark is not closed, or one inside a cell is not doubled"


def separator(head: bytes, is_named_list: bool) -> str | None:
    """The one that splits a header out of a file's first bytes. Only in a .csv or .tsv may a title precede it."""
    lines = filter(str.strip, head.decode("utf-8-sig", "replace").splitlines())
    for line in islice(lines, HEADER_WITHIN if is_named_list else 1):
        for mark in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True))[:MOST_COLUMNS]
                roles = set(map(plain_role, cells))
                if (
                    (is_header(cells) or ("note" in roles and len(cells) > 1))
                    if is_named_list
                    else {"id", "note"} <= roles
                ):
                    return mark
    return "," if is_named_list else None


def read_delimited(file: BinaryIO, origin: str, name: str, mark: str) -> Iterator[Record | Unreadable]:
    # Bad bytes are kept apart, so that they spoil only their own row.
    text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="")
    try:
        rows = _rows(_Lines(text), origin, mark)
        yield from read_list(rows, origin, Roll(name), is_text=True, decimal_comma=mark == ";")
    finally:
        with suppress(ValueError):
            text.detach()


class _Lines:
    """Lines that can be taken back, since an open quotation mark swallows the rows below it."""

    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text, self._size = text, 0
        self._waiting: deque[str] = deque()
        self.taken: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._waiting.popleft() if self._waiting else self._text.readline(LONGEST_ROW + 1)
        if not line:
            raise StopIteration
        rest = line
        while len(rest) > LONGEST_ROW and not rest.endswith(("\n", "\r")):
            rest = self._text.readline(LONGEST_ROW + 1)
        self.taken.append(line)
        self._size += len(line)
        if self._size > LONGEST_ROW:
            raise csv.Error
        return line

    def keep(self, count: int) -> None:
        """Ends a row after so many of its lines."""
        self._waiting.extendleft(reversed(self.taken[count:]))
        self.taken, self._size = [], 0


def _rows(lines: _Lines, origin: str, mark: str) -> Iterator[Cells | Unreadable]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    reader = csv.reader(lines, delimiter=mark, strict=True, skipinitialspace=True)
    number, faults, width, is_adrift = 1, 0, 0, False
    while faults < _MOST_BAD_QUOTES:
        try:
            texts, count = next(reader), len(lines.taken)
        except StopIteration:
            return
        except csv.Error:
            first, count = lines.taken[0], 1
            texts = first.rstrip("\r\n").split(mark)
            # Programs that write tabs seldom quote, so there a note may open with a quotation.
            if mark != "\t" or len(texts) != width or first.count('"') % 2 or len(first) > LONGEST_ROW:
                faults += len(lines.taken) > 1
                texts, is_adrift = [], True
                yield Unreadable(f"{origin}, line {number}", TOO_LONG if len(first) > LONGEST_ROW else _BAD_QUOTE)
        if is_adrift and any(texts) and (len(texts) != width or " " in texts[0].strip()):
            yield Unreadable(f"{origin}, line {number}", "this seems to be more of the row that could not be read")
        elif texts:
            width, is_adrift = len(texts), False
            yield Cells(number, texts)
        lines.keep(count)
        number += count
    yield Unreadable(f"{origin}, line {number}", "too many quotation marks are left open, so the rest was not read")
