"""Runs a task for each patient, and carries on past those that cannot be read."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import click

from . import options as shared

if TYPE_CHECKING:
    from ctdb.matching.batch import Task
    from ctdb.matching.matcher import Matcher
    from ctdb.patient import Patient
    from ctdb.patients import Record, Unreadable

workers_option = click.option(
    "--workers", type=click.IntRange(1, 64), help="Processes for a list of patients.  [default: one a core]"
)


@dataclass(frozen=True)
class Batch:
    matcher: "Matcher"
    records: Iterable["Record | Unreadable"]
    workers: int | None
    unread: list["Unreadable"] = field(default_factory=list)

    def run(self, task: "Task[shared.Result]") -> Iterator[tuple["Patient", shared.Result]]:
        from ctdb.matching.batch import for_each

        outcomes = for_each(self.matcher, self.records, task, self.workers)
        for outcome in click.get_current_context().with_resource(closing(outcomes)):
            if isinstance(outcome, tuple):
                shared.warn_about(outcome[0])
                yield outcome
            else:
                shared.warn(f"Error: {outcome}")
                self.unread.append(outcome)

    def collect(self, task: "Task[shared.Result]") -> list[shared.Result]:
        """For output that can only come at the end. A terminal shows a count meanwhile."""
        results = []
        for _, result in self.run(task):
            results.append(result)
            if sys.stderr.isatty() and len(results) > 1:
                click.echo(f"{len(results):,} screened\r", err=True, nl=False)
        return results


@contextmanager
def open_batch(notes: Iterable[str], text: str | None, workers: int | None) -> Iterator[Batch]:
    """Exits with 1 at the end if a patient could not be read."""
    notes = list(notes)
    shared.require_notes(notes, text)
    from ctdb.matching.matcher import Matcher

    records = shared.records(notes, text)
    with Matcher(shared.open_database()) as matcher:
        batch = Batch(matcher, records, workers)
        yield batch
    # Here click still turns a closed pipe into a quiet exit.
    sys.stdout.flush()
    if batch.unread:
        raise click.exceptions.Exit(1)
