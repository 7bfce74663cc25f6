"""Runs side by side."""

from collections.abc import Sequence
from typing import TextIO

from ctdb.matching.evaluation import MEASURES, Scores
from ctdb.reports.rows import write_rows

_MAIN = "nDCG@10"


def write_scores(out: TextIO, format: str, runs: Sequence[Scores]) -> None:
    rows = []
    for each in runs:
        p_value = None if each is runs[0] else each.p_value(runs[0], _MAIN)
        numbers = [*map(each.mean, MEASURES), *each.interval(_MAIN), p_value]
        shown = [
            None if number is None else f"{number:.3f}" if format == "table" else round(number, 4) for number in numbers
        ]
        rows.append([each.run, *shown])
    write_rows(out, format, ["run", *MEASURES, "95% from", "95% to", "p"], rows)
