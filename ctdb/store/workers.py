"""Prepares chunks of records on every core, in order."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

from ctdb.parallel import map_in_order
from ctdb.sources import Record
from ctdb.store.connection import Database, explained
from ctdb.store.preparation import Outcome, Preparer

# Enough to keep the workers busy while a batch is written.
_CHUNKS_AHEAD = 16


def prepare_in_parallel(database: Database, chunks: Iterable[list[Record]], workers: int) -> Iterator[list[Outcome]]:
    return map_in_order(partial(_prepare, database.url), chunks, workers, _CHUNKS_AHEAD)


@cache
def _preparer(url: str) -> Preparer:
    return Preparer(Database(url))


def _prepare(url: str, records: list[Record]) -> list[Outcome]:
    with explained():
        return _preparer(url).prepare(records)
