"""Patient lists: a header, perhaps below a title, and then one patient a row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat

from ctdb.errors import CtdbError
from ctdb.patients.columns import Column, is_header, plain_role, read_header
from ctdb.patients.records import NOT_UTF8, Record, Unreadable
from ctdb.patients.rows import Row, identifier

HEADER_WITHIN = 30
MOST_COLUMNS = 256
NO_HEADER = (
    f"no header was found in the first {HEADER_WITHIN} rows; a list needs columns such as id and note"
    " (or age, sex, diagnosis)"
)
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum|average|mean", re.I)
_BAD_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class Cells:
    """A row as it was saved. `number` is the one that a spreadsheet or an editor shows."""

    number: int
    texts: Sequence[str]
    decimal_comma: bool = False  # a point in this row may group thousands


@dataclass(slots=True)
class Roll:
    """Makes the records of one file, and remembers what must be said or seen only once in it."""

    name: str
    _seen: dict[str, str] = field(default_factory=dict)
    _unknown: set[str] = field(default_factory=set)

    def record(
        self, cells: Sequence[tuple[Column, str]], origin: str, number: int, decimal_comma: bool = False
    ) -> Record | Unreadable:
        used = tuple((column, cell) for column, cell in cells if column.role not in ("unused", "unknown"))
        try:
            if any(_BAD_BYTE.search(cell) for _, cell in used):
                raise CtdbError(f'{NOT_UTF8} (in Excel, "CSV UTF-8")')
            id = identifier(used) or f"{self.name}:{number}"
        except CtdbError as error:
            return Unreadable(origin, str(error))
        if id in self._seen:
            return Unreadable(origin, f"{self._seen[id]} has the same identifier; give each patient one row")
        self._seen[id] = origin.rpartition(", ")[2]
        unknown = [column.header for column, _ in cells if column.role == "unknown"]
        names = ", ".join(f'"{each}"' for each in unknown if each not in self._unknown)
        self._unknown.update(unknown)
        warnings = (f"these columns of {self.name} are not understood, and not used: {names}",) if names else ()
        return Record(id, origin, Row(used, decimal_comma, warnings))


def find_header(rows: Iterable[Sequence[str]]) -> int | None:
    first = list(islice(rows, HEADER_WITHIN))
    found = next((place for place, row in enumerate(first) if is_header(row[:MOST_COLUMNS])), None)
    if found is not None:
        return found
    return next((place for place, row in enumerate(first) if "note" in map(plain_role, row[:MOST_COLUMNS])), None)


def read_list(
    rows: Iterator[Cells | Unreadable], origin: str, roll: Roll, *, is_text: bool, decimal_comma: bool = False
) -> Iterator[Record | Unreadable]:
    """In a text file, a row that is wider than the header has a stray separator."""
    rows = (row for row in rows if isinstance(row, Unreadable) or any(map(str.strip, row.texts)))
    first = list(islice(rows, HEADER_WITHIN))
    place = find_header(row.texts if isinstance(row, Cells) else () for row in first)
    header = None if place is None else first[place]
    if place is None or not isinstance(header, Cells):
        yield next((row for row in first if isinstance(row, Unreadable)), Unreadable(origin, NO_HEADER))
        return
    try:
        columns = read_header(header.texts[:MOST_COLUMNS])
    except CtdbError as error:
        yield Unreadable(origin, str(error))
        return
    width = max(place for place, text in enumerate(header.texts, 1) if text.strip())
    is_empty = True
    for row in chain(first[place + 1 :], rows):
        if isinstance(row, Cells) and list(row.texts) == list(header.texts):
            continue
        is_empty = False
        if isinstance(row, Unreadable):
            yield row
            continue
        where = f"{origin}, {'line' if is_text else 'row'} {row.number}"
        if is_text and any(map(str.strip, row.texts[width:])):
            yield Unreadable(where, "the row has more cells than the header; put quotation marks around its note")
        elif not _is_total(cells := list(zip(columns, chain(row.texts, repeat("")), strict=False))):
            yield roll.record(cells, where, row.number, decimal_comma or row.decimal_comma)
    if is_empty:
        yield Unreadable(origin, "the list has a header and no patients")


def _is_total(cells: Sequence[tuple[Column, str]]) -> bool:
    """A row that sums up the others: such a word, and after it only numbers."""
    first, *rest = [cell.strip() for _, cell in cells if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(first)) and not any(character.isalpha() for cell in rest for character in cell)
