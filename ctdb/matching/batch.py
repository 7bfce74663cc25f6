"""Reads and matches a list of patients, on every core when the list is long enough to repay starting them."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import chain, islice
from typing import TypeVar

from ctdb.errors import CtdbError
from ctdb.matching.matcher import Matcher
from ctdb.matching.privacy import discreet
from ctdb.neural.choice import reading_like_trials
from ctdb.parallel import map_in_order, usable_cores
from ctdb.patient import Patient
from ctdb.patients import Record, Unreadable, to_patient
from ctdb.store.connection import Database

Result = TypeVar("Result")
Task = Callable[[Matcher, Patient], Result]

# A worker's imports take as long as matching this many notes.
_NOTES_A_WORKER = 16
# Each holds a connection, and PostgreSQL allows 100 by default.
_MOST_WORKERS = 32
_CHUNK = 4


def for_each(
    matcher: Matcher, records: Iterable[Record | Unreadable], task: Task[Result], workers: int | None = None
) -> Generator[tuple[Patient, Result] | Unreadable, None, None]:
    """In the order given. `task` must be picklable."""
    rest = iter(records)
    most, share = (workers, 1) if workers else (min(usable_cores(), _MOST_WORKERS), _NOTES_A_WORKER)
    first = list(islice(rest, most * share))
    workers, records = len(first) // share, chain(first, rest)
    if workers < 2:
        yield from (_outcome(matcher, task, record) for record in records)
        return
    chunks = iter(lambda: list(islice(records, _CHUNK)), [])
    work = partial(_outcomes, matcher.database.url, task)
    with closing(map_in_order(work, chunks, workers, ahead=2 * workers)) as done:
        yield from chain.from_iterable(done)


def _outcome(matcher: Matcher, task: Task[Result], record: Record | Unreadable) -> tuple[Patient, Result] | Unreadable:
    like_trials = reading_like_trials(matcher)
    try:
        with discreet(), like_trials:
            patient = to_patient(record)
    except CtdbError as error:
        return Unreadable(record.origin, str(error))
    return patient if isinstance(patient, Unreadable) else (patient, task(matcher, patient))


@cache
def _matcher(url: str) -> Matcher:
    return Matcher(Database(url))


def _outcomes(
    url: str, task: Task[Result], records: Sequence[Record | Unreadable]
) -> list[tuple[Patient, Result] | Unreadable]:
    return [_outcome(_matcher(url), task, record) for record in records]
