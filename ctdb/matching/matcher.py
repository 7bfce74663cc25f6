"""Matches patients against one database. It only reads, so a replica or a read-only role will do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import TracebackType
from typing import Self

from sqlalchemy import Connection, select

from ctdb.matching import default, ittc, verdicts
from ctdb.matching.options import MOST_RESULTS, Options
from ctdb.matching.results import Check, Hidden, Hit, Match
from ctdb.patient import Patient
from ctdb.store.connection import Database, explained
from ctdb.store.lookup import require_trials
from ctdb.store.schema import ensure_current
from ctdb.store.tables import trials


class Matcher:
    def __init__(self, database: Database) -> None:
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
        with explained(), self._connection.begin():
            yield self._connection

    def rank(self, patient: Patient, options: Options) -> list[Hit]:
        """Identifiers and scores alone, as an evaluation needs them."""
        with self.reading() as connection:
            return _rank(connection, patient, options)

    def match(self, patient: Patient, options: Options) -> list[Match]:
        with self.reading() as connection:
            hits = _rank(connection, patient, options)
            nct_ids = [hit.nct_id for hit in hits]
            judged = verdicts.judge(connection, patient, nct_ids)
            columns = select(trials.c.nct_id, trials.c.brief_title, trials.c.overall_status, trials.c.phase)
            details = {row.nct_id: row for row in connection.execute(columns.where(trials.c.nct_id.in_(nct_ids)))}
        return [
            Match(
                *(rank, hit.nct_id, trial.brief_title, round(hit.score, 4)),
                *(judgment.verdict, judgment.reason, judgment.evidence, judgment.unknown),
                *(hit.matched, trial.overall_status, trial.phase),
            )
            for rank, hit in enumerate(hits, 1)
            for trial, judgment in [(details[hit.nct_id], judged[hit.nct_id])]
        ]

    def hidden(self, patient: Patient, options: Options) -> Hidden:
        with self.reading() as connection:

            def best(options: Options) -> set[str]:
                ranker = default.retrieve if options.run == "default" else ittc.rank
                return {hit.nct_id for hit in ranker(connection, patient, options)}

            shown = best(options)
            by_status = best(replace(options, statuses=None)) - shown if options.statuses else set()
            filters_people = options.run == "default" and not options.any_age_and_sex
            by_age_or_sex = best(replace(options, any_age_and_sex=True)) - shown if filters_people else set()
        return Hidden(len(by_status), len(by_age_or_sex))

    def check(self, patient: Patient, nct_id: str) -> Check:
        with self.reading() as connection:
            return verdicts.check(connection, patient, nct_id)


def _rank(connection: Connection, patient: Patient, options: Options) -> list[Hit]:
    ranker = default.rank if options.run == "default" else ittc.rank
    if not options.hide_excluded:
        return ranker(connection, patient, options)
    depth = options.top
    while True:
        depth *= 4
        hits = ranker(connection, patient, replace(options, top=depth))
        kept = verdicts.not_excluded(connection, patient, [hit.nct_id for hit in hits])
        if len(kept) >= options.top or len(hits) < depth or depth > MOST_RESULTS:
            return [hit for hit in hits if hit.nct_id in kept][: options.top]
