"""Lists in an xlsx workbook: every visible sheet that has a header."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, repeat
from operator import is_not
from typing import Any, BinaryIO

from ctdb.patients.lists import MOST_COLUMNS, NO_HEADER, Cells, Roll, read_list
from ctdb.patients.records import Record, Unreadable

LARGEST_WORKBOOK = 128 * 2**20
_MOST_ROWS = 2**20  # Excel's own limit
_MOST_SHEETS = 20
_GROUPED = re.compile(r"\W*\d{1,3}\.\d{3}\b")  # 1.200, <1.200
_TOO_LARGE = f"the workbook unpacks to more than {LARGEST_WORKBOOK // 2**20} MB; save the list as CSV"
_DAMAGED = "the workbook or zip file is damaged or cut short"


def read_workbook(file: BinaryIO, origin: str, name: str) -> Iterator[Record | Unreadable]:
    data = file.read(LARGEST_WORKBOOK + 1)
    try:
        if cause := _refusal(data):
            yield Unreadable(origin, cause)
        else:
            yield from _sheets(data, origin, name)
    # openpyxl passes on whatever its parsers raise, and their messages can quote a cell.
    except Exception:
        yield Unreadable(origin, _DAMAGED)


def _refusal(data: bytes) -> str | None:
    if len(data) > LARGEST_WORKBOOK:
        return _TOO_LARGE
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if "word/document.xml" in names:
            return "this is a Word file; save the note as plain text"
        if "xl/workbook.xml" not in names:
            return (
                "this is a zip or OpenDocument file, not an xlsx workbook; unpack it, or save it as text, CSV or xlsx"
            )
        # zipfile reads no more of a member than the size that it declares.
        return _TOO_LARGE if sum(each.file_size for each in archive.infolist()) > LARGEST_WORKBOOK else None


def _sheets(data: bytes, origin: str, name: str) -> Iterator[Record | Unreadable]:
    import openpyxl

    warnings.filterwarnings("ignore", module=r"openpyxl\.")  # about styles and extensions, and some quote a cell
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if len(sheets) > _MOST_SHEETS:
        yield Unreadable(origin, f"the workbook has more than {_MOST_SHEETS} sheets; save the list on its own")
        return
    roll, has_list = Roll(name), False
    for sheet in sheets:
        place = f'{origin}, sheet "{sheet.title}"' if len(sheets) > 1 else origin
        for record in read_list(_rows(sheet), place, roll, is_text=False):
            if record != Unreadable(place, NO_HEADER):
                has_list = True
                yield record
    if not has_list:
        yield Unreadable(origin, NO_HEADER)


def _rows(sheet: Any) -> Iterator[Cells]:
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # some programs write wrong ones
    for number, row in enumerate(islice(sheet.iter_rows(max_col=MOST_COLUMNS), _MOST_ROWS), 1):
        if any(map(is_not, row, repeat(EMPTY_CELL))):
            # A number that is stored as text does not say which mark its writer meant.
            is_doubtful = any(isinstance(cell.value, str) and _GROUPED.match(cell.value) for cell in row)
            yield Cells(number, ["" if cell is EMPTY_CELL else _shown(cell) for cell in row], is_doubtful)


def _shown(cell: Any) -> str:
    """As the sheet shows it, where that changes the meaning: 55% is stored as 0.55, and 007 as 7."""
    match cell.value:
        case None:
            return ""
        case bool(flag):
            return "yes" if flag else "no"
        case datetime() as moment:
            return moment.date().isoformat()
        case int() | float() as number:
            layout = re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
            if "%" in layout:
                return f"{number * 100:.12g}%"
            return f"{number:.15g}".zfill(len(layout) if set(layout) == {"0"} else 0)
        case other:
            return str(other).replace("_x000D_", "")
