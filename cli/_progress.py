"""Progress on standard error: a live line in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import click
from rich.console import Console
from rich.status import Status

from ctdb.reports.safe import printable
from ctdb.sources import Rejected, Skipped
from ctdb.store.loader import Progress

_LOG_SECONDS = 15


class _Display:
    def __init__(self) -> None:
        self.console = Console(file=sys.stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.status = Status("Starting", console=self.console)
        self._stage = ""
        self._count = 0
        self._started = self._logged = time.monotonic()

    def stage(self, name: str) -> None:
        if name.startswith("Waiting"):
            self.console.print(printable(name))
        else:
            self._stage = name
            self._show()

    def advance(self, count: int) -> None:
        self._count += count
        self._show()

    def problem(self, problem: Rejected | Skipped) -> None:
        self.console.print(printable(f"{type(problem).__name__} {problem.origin}: {problem.cause}"))

    def _show(self) -> None:
        now = time.monotonic()
        line = self._stage + (
            f": {self._count:,} read, {self._count / (now - self._started):,.0f} a second" if self._count else ""
        )
        self.status.update(line)
        if not self.console.is_terminal and now - self._logged > _LOG_SECONDS:
            self.console.print(line)
            self._logged = now


@contextmanager
def load_progress() -> Iterator[Progress]:
    display = _Display()
    try:
        with display.status if display.console.is_terminal else nullcontext():
            yield Progress(display.stage, display.advance, display.problem)
    except KeyboardInterrupt:
        raise click.ClickException(
            "Interrupted. What was stored is kept, and the same command finishes the job."
        ) from None
