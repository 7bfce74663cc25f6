"""Loads trial files: workers read the records, and one writer stores them in input order, a batch a transaction."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from sqlalchemy import Connection, text

from ctdb.sources import Record, Rejected, Skipped, records
from ctdb.store import upkeep
from ctdb.store.connection import Database, driver, explained
from ctdb.store.preparation import Known, Outcome, Prepared, Preparer
from ctdb.store.reference import refresh_reference
from ctdb.store.schema import ensure_current
from ctdb.store.versions import Change, stored_versions
from ctdb.store.workers import prepare_in_parallel, usable_cores
from ctdb.store.writer import write

CHUNK_RECORDS = 200
CHUNK_BYTES = 4_000_000
BATCH_TRIALS = 2_000


@dataclass
class Summary:
    """read = added + updated + unchanged + rejected. `older` is the part of `unchanged` that lost to a newer record."""

    changes: Counter[Change] = field(default_factory=Counter)
    rejected: int = 0
    skipped: int = 0

    @property
    def read(self) -> int:
        return self.changes.total() + self.rejected

    def __str__(self) -> str:
        changes = self.changes
        older = f" ({changes['older']:,} older than the stored record)" if changes["older"] else ""
        return (
            f"Read {self.read:,}: {changes['added']:,} added, {changes['updated']:,} updated, "
            f"{changes['unchanged'] + changes['older']:,} unchanged{older}, {self.rejected:,} rejected."
        )


@dataclass(frozen=True)
class Progress:
    """Where a load reports. By default, nowhere."""

    stage: Callable[[str], None] = lambda _: None
    advance: Callable[[int], None] = lambda _: None
    problem: Callable[[Rejected | Skipped], None] = lambda _: None


def load(database: Database, paths: Iterable[Path], progress: Progress | None = None, workers: int = 0) -> Summary:
    with explained():
        ensure_current(database, create=True)
        with database.engine.connect() as connection, closing(Preparer(database)) as preparer:
            return _Load(database, connection, preparer, progress or Progress()).run(
                records(paths), workers or usable_cores()
            )


@dataclass
class _Load:
    database: Database
    connection: Connection
    preparer: Preparer
    progress: Progress
    summary: Summary = field(default_factory=Summary)

    def run(self, found: Iterable[Record | Rejected | Skipped], workers: int) -> Summary:
        self._wait_for_other_loads()
        with self.connection.begin():
            upkeep.suspend_checks_if_empty(self.connection)
            refresh_reference(self.connection)
        self.progress.stage("Reading trials")
        usable = self._usable(found, workers)
        while batch := list(islice(usable, BATCH_TRIALS)):
            with self.connection.begin():
                self._store(batch)
        self.progress.stage("Building indexes")
        with self.connection.begin():
            upkeep.restore_checks(self.connection)
        with self.connection.begin():
            upkeep.compact_if_due(self.connection)
        if self.summary.changes["added"] or self.summary.changes["updated"]:
            upkeep.vacuum(self.connection)
        return self.summary

    def _wait_for_other_loads(self) -> None:
        """The lock lasts as long as the connection."""
        with self.connection.begin():
            if not self.connection.scalar(text("SELECT pg_try_advisory_lock(hashtext('ctdb load'))")):
                self.progress.stage("Waiting for another load")
                self.connection.execute(text("SELECT pg_advisory_lock(hashtext('ctdb load'))"))

    def _usable(self, found: Iterable[Record | Rejected | Skipped], workers: int) -> Iterator[Prepared | Known]:
        chunks = self._chunks(found)
        first = list(islice(chunks, 3))
        # Starting workers takes longer than reading a few hundred trials here.
        prepared: Iterable[list[Outcome]] = (
            prepare_in_parallel(self.database, chain(first, chunks), workers)
            if workers > 1 and len(first) == 3
            else map(self.preparer.prepare, chain(first, chunks))
        )
        for outcomes in prepared:
            self.progress.advance(len(outcomes))
            for outcome in outcomes:
                if isinstance(outcome, Rejected):
                    self._report(outcome)
                else:
                    yield outcome

    def _chunks(self, found: Iterable[Record | Rejected | Skipped]) -> Iterator[list[Record]]:
        chunk: list[Record] = []
        size = 0
        for item in found:
            if not isinstance(item, Record):
                self._report(item)
                continue
            chunk.append(item)
            size += len(item.raw)
            if len(chunk) == CHUNK_RECORDS or size > CHUNK_BYTES:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _report(self, problem: Rejected | Skipped) -> None:
        self.summary.rejected += isinstance(problem, Rejected)
        self.summary.skipped += isinstance(problem, Skipped)
        self.progress.problem(problem)

    def _store(self, batch: Sequence[Prepared | Known]) -> None:
        stored = stored_versions(driver(self.connection), {each.version.nct_id for each in batch})
        # Of several records for one trial the newest counts, and of equally new ones the last.
        newest: dict[str, Prepared | Known] = {}
        for each in batch:
            rival = newest.get(each.version.nct_id)
            if rival is None or each.version.change_from(rival.version) != "older":
                newest[each.version.nct_id] = each
        writing = []
        for each in batch:
            winner = newest[each.version.nct_id]
            if each is not winner:
                self.summary.changes["unchanged" if each.version == winner.version else "older"] += 1
                continue
            change = each.version.change_from(stored.get(each.version.nct_id))
            if change in ("added", "updated"):
                # It can be Known when an earlier batch has since replaced the record that it equalled.
                outcome = self.preparer.prepare([each.record], skip_known=False)[0] if isinstance(each, Known) else each
                if isinstance(outcome, Rejected):
                    self._report(outcome)
                    continue
                assert isinstance(outcome, Prepared)
                writing.append(outcome)
            self.summary.changes[change] += 1
        if writing:
            write(driver(self.connection), writing, stored.keys() & {each.version.nct_id for each in writing})
