"""Loads trials: workers read the records, and one writer stores them in input order, a batch a transaction."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from sqlalchemy import Connection

from ctdb.parallel import usable_cores
from ctdb.sources import Record, Rejected, Skipped, records
from ctdb.sources.record import Piece
from ctdb.store import upkeep
from ctdb.store.connection import Database, driver
from ctdb.store.preparation import Known, Outcome, Prepared, Preparer
from ctdb.store.reference import refresh_reference
from ctdb.store.versions import Change, stored_versions
from ctdb.store.workers import prepare_in_parallel
from ctdb.store.writer import write

CHUNK_RECORDS = 200
CHUNK_BYTES = 4_000_000
BATCH_CHUNKS = 10
# Starting workers takes longer than reading fewer chunks here.
_CHUNKS_FOR_WORKERS = 3


@dataclass
class Summary:
    """read = added + updated + unchanged + rejected. `older` is the part of `unchanged` that lost to a newer record."""

    changes: Counter[Change] = field(default_factory=Counter)
    rejected: int = 0
    skipped: int = 0

    @property
    def read(self) -> int:
        return self.changes.total() + self.rejected

    @property
    def written(self) -> int:
        return self.changes["added"] + self.changes["updated"]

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
    with loading(database, progress, workers) as loader:
        loader.store(records(paths))
    return loader.summary


@contextmanager
def loading(database: Database, progress: Progress | None = None, workers: int = 0) -> Iterator["Loader"]:
    """The database's only writer, for as long as the block lasts."""
    progress = progress or Progress()
    with upkeep.sole_writer(database, progress.stage) as connection, closing(Preparer(database)) as preparer:
        with connection.begin():
            upkeep.suspend_checks_if_empty(connection)
        with connection.begin():
            refresh_reference(connection)
        progress.stage("Reading trials")
        loader = Loader(database, connection, preparer, progress, workers or usable_cores())
        yield loader
        progress.stage("Building indexes")
        upkeep.finish(connection, loader.summary.written)


@dataclass
class Loader:
    database: Database
    connection: Connection
    preparer: Preparer
    progress: Progress
    workers: int
    summary: Summary = field(default_factory=Summary)

    def store(self, pieces: Iterable[Piece], with_batch: Callable[[Sequence[Outcome]], None] = lambda _: None) -> None:
        """`with_batch` gets an outcome for each record, in order, inside the transaction that stores them."""
        prepared = self._prepared(pieces)
        while batch := list(chain.from_iterable(islice(prepared, BATCH_CHUNKS))):
            with self.connection.begin():
                self._write([outcome for outcome in batch if not isinstance(outcome, Rejected)])
                with_batch(batch)

    def _prepared(self, pieces: Iterable[Piece]) -> Iterator[list[Outcome]]:
        chunks = self._chunks(pieces)
        first = list(islice(chunks, _CHUNKS_FOR_WORKERS))
        prepared: Iterable[list[Outcome]] = (
            prepare_in_parallel(self.database, chain(first, chunks), self.workers)
            if self.workers > 1 and len(first) == _CHUNKS_FOR_WORKERS
            else map(self.preparer.prepare, chain(first, chunks))
        )
        for outcomes in prepared:
            self.progress.advance(len(outcomes))
            for outcome in outcomes:
                if isinstance(outcome, Rejected):
                    self._report(outcome)
            yield outcomes

    def _chunks(self, pieces: Iterable[Piece]) -> Iterator[list[Record]]:
        chunk: list[Record] = []
        size = 0
        for piece in pieces:
            if not isinstance(piece, Record):
                self._report(piece)
                continue
            chunk.append(piece)
            size += len(piece.raw)
            if len(chunk) == CHUNK_RECORDS or size > CHUNK_BYTES:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _report(self, problem: Rejected | Skipped) -> None:
        self.summary.rejected += isinstance(problem, Rejected)
        self.summary.skipped += isinstance(problem, Skipped)
        self.progress.problem(problem)

    def _write(self, batch: Sequence[Prepared | Known]) -> None:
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
