"""Matches patients against one database. It only reads, so a replica or a read-only role will do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import TracebackType
from typing import Self

from sqlalchemy import Connection

from ctdb.matching import candidates, details, runs, verdicts
from ctdb.matching.hiding import count_hidden, hiding_filters
from ctdb.matching.options import SOUGHT_DEPTH, Options
from ctdb.matching.privacy import discreet
from ctdb.matching.ranking.guesses import guessed_conditions
from ctdb.matching.results import Check, Coverage, Hidden, Hit, Match, Screening
from ctdb.patient import Patient
from ctdb.store.connection import Database, explained
from ctdb.store.lookup import find_trial, require_trials
from ctdb.store.schema import ensure_current

# How far below the list's own length to look for trials that a filter hid.
_HIDDEN_DEPTH = 40


class Matcher:
    def __init__(self, database: Database) -> None:
        self.database = database
        with explained():
            ensure_current(database)
            # One snapshot a patient, so that a load under way cannot change a trial between two queries.
            self._connection = database.engine.connect().execution_options(
                isolation_level="REPEATABLE READ", postgresql_readonly=True
            )
        try:
            with self.reading() as connection:
                require_trials(connection)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with discreet(), self._connection.begin():
            yield self._connection

    def coverage(self, options: Options) -> Coverage:
        with self.reading() as connection:
            return details.coverage(connection, options)

    def rank(self, patient: Patient, options: Options) -> list[Hit]:
        """Identifiers and scores alone, as an evaluation needs them."""
        with self.reading() as connection:
            return runs.rank(connection, patient, options)

    def match(self, patient: Patient, options: Options) -> list[Match]:
        with self.reading() as connection:
            return details.matches(connection, patient, options, runs.rank(connection, patient, options))

    def screen(self, patient: Patient, options: Options, *, hidden: bool = False, criteria: bool = False) -> Screening:
        """The matches, and what to find out next. Counting what the filters hid takes a second search."""
        with self.reading() as connection:
            found = _screening(connection, patient, options, runs.rank(connection, patient, options), criteria)
            return replace(
                found,
                guesses=guessed_conditions(connection, patient) if options.run == "default" else (),
                hidden=_hidden(connection, patient, options) if hidden else (),
            )

    def screen_for(self, patient: Patient, nct_id: str, *, criteria: bool = False) -> Screening:
        """With the one trial as its match, whatever the status. `candidates.best_first` orders several."""
        with self.reading() as connection:
            hit = candidates.hit(connection, patient, find_trial(connection, nct_id).nct_id)
            return _screening(connection, patient, Options(), [hit], criteria)

    def check(self, patient: Patient, nct_id: str, options: Options | None = None) -> Check:
        """With `options`, it also says where the trial stands in that match."""
        with self.reading() as connection:
            check = verdicts.check(connection, patient, nct_id)
            if options is None:
                return check
            if hidden_by := hiding_filters(connection, patient, options, [check.nct_id])[check.nct_id]:
                return replace(check, hidden_by=hidden_by)
            return replace(check, rank=_rank_of(connection, patient, options, check.nct_id))


def _screening(
    connection: Connection, patient: Patient, options: Options, hits: list[Hit], criteria: bool
) -> Screening:
    matches = details.matches(connection, patient, options, hits)
    return Screening(
        patient,
        matches,
        details.questions(connection, patient, matches),
        criteria=verdicts.checked_criteria(connection, patient, [hit.nct_id for hit in hits]) if criteria else {},
    )


def _hidden(connection: Connection, patient: Patient, options: Options) -> list[Hidden]:
    wider = replace(options.unfiltered(options.top + _HIDDEN_DEPTH), nct_ids=options.nct_ids)
    if replace(wider, top=options.top) == options:
        return []
    best = [hit.nct_id for hit in runs.rank(connection, patient, wider)]
    return count_hidden(hiding_filters(connection, patient, options, best), options.top)


def _rank_of(connection: Connection, patient: Patient, options: Options, nct_id: str) -> int | None:
    """The list that the user saw is tried first: it is cheaper, and a deeper search can order its head otherwise."""
    for top in sorted({options.top, max(options.top, SOUGHT_DEPTH)}):
        ranked = [hit.nct_id for hit in runs.rank(connection, patient, replace(options, top=top))]
        if nct_id in ranked:
            return ranked.index(nct_id) + 1
    return None
