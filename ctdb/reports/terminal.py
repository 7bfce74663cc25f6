"""Tables for people. Text is never read as markup."""

import shutil
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ctdb.reports.safe import printable
from ctdb.reports.wording import quoted

_PIPED_WIDTH = 120
VERDICT_STYLES = {"pass": "green", "possible": "green", "fail": "bold red", "excluded": "red", "unknown": "yellow"}


def console(out: TextIO, width: int = _PIPED_WIDTH) -> Console:
    columns = shutil.get_terminal_size().columns if out.isatty() else width
    return Console(file=out, width=columns, markup=False, highlight=False, emoji=False)


def cell(text: object, style: str = "") -> Text:
    return Text("" if text is None else printable(text), style)


def lines(*parts: Text | None) -> Text:
    return Text("\n").join(part for part in parts if part)


def verdict_cell(verdict: str) -> Text:
    return cell(verdict, VERDICT_STYLES[verdict])


def failure(reason: str, evidence: Sequence[str]) -> Text:
    return cell(f"Fails: {reason}" + (f" (note: {quoted(evidence)})" if evidence else ""), "red")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], wrapping: Sequence[str] = ()) -> Table:
    """Only the `wrapping` columns give way when space is short."""
    columns = [
        Column(cell(header), overflow="fold", no_wrap=bool(wrapping) and header not in wrapping) for header in headers
    ]
    result = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        result.add_row(*(value if isinstance(value, Text) else cell(value) for value in row))
    return result
