"""Prepares chunks of records on every core, in order, with a bounded number in flight."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache

from ctdb.errors import CtdbError
from ctdb.sources import Record
from ctdb.store.connection import Database, explained
from ctdb.store.preparation import Outcome, Preparer

_CHUNKS_AHEAD = 16


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def prepare_in_parallel(database: Database, chunks: Iterable[list[Record]], workers: int) -> Iterator[list[Outcome]]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_start)
    pending: deque[Future[list[Outcome]]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(_prepare, database.url, chunk))
            # Enough work is queued to keep the workers busy while a batch is written.
            if len(pending) > _CHUNKS_AHEAD + workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise CtdbError("A worker was killed, perhaps for lack of memory. Run again with fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Rows are short-lived and hold few cycles, so frequent collections would only cost time.
    gc.set_threshold(100_000)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _preparer(url: str) -> Preparer:
    return Preparer(Database(url))


def _prepare(url: str, records: list[Record]) -> list[Outcome]:
    with explained():
        return _preparer(url).prepare(records)
