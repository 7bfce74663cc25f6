"""Clocks, memory and the tables that they go into."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

Item = TypeVar("Item")

CTDB = str(Path(sys.executable).with_name("ctdb"))
_POLL_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Times:
    seconds: Sequence[float]

    @property
    def median(self) -> float:
        return float(np.median(self.seconds))

    def __str__(self) -> str:
        return f"{1000 * self.median:,.0f} ({1000 * np.percentile(self.seconds, 95):,.0f})"


@dataclass(frozen=True, slots=True)
class Run:
    """`megabytes` is the peak of a process and its workers together."""

    seconds: float
    megabytes: float


def warm_times(work: Callable[[Item], object], items: Sequence[Item], warm_ups: int | None = None) -> Times:
    """By default every item is done once before the clock starts."""
    for item in items[:warm_ups]:
        work(item)
    seconds = []
    for item in items:
        start = time.perf_counter()
        work(item)
        seconds.append(time.perf_counter() - start)
    return Times(seconds)


def process_times(*command: object, runs: int = 7) -> Times:
    line = list(map(str, command))
    return warm_times(lambda each: subprocess.run(each, check=True, capture_output=True), [line] * runs, warm_ups=1)


def watched(*command: object) -> Run:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
            process.wait(_POLL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Run(time.perf_counter() - start, peak / 1e6)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row as soon as it is measured."""
    print("|", " | ".join(headers), "|\n" + "|---" * len(headers) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
