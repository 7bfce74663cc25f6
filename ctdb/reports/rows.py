"""Plain rows, such as the result of a query, as a table, CSV or JSON."""

from collections.abc import Iterable, Sequence
from typing import TextIO

from ctdb.reports.safe import json_line, write_csv

_PIPED_WIDTH = 400


def write_rows(out: TextIO, format: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """JSON is one object a line."""
    if format == "csv":
        write_csv(out, [headers])
        write_csv(out, rows)
    elif format == "json":
        keys = [
            f"{name}_{headers[:place].count(name) + 1}" if name in headers[:place] else name
            for place, name in enumerate(headers)
        ]
        for row in rows:
            print(json_line(dict(zip(keys, row, strict=True))), file=out)
    else:
        from ctdb.reports import terminal

        terminal.console(out, _PIPED_WIDTH).print(terminal.table(headers, rows))
