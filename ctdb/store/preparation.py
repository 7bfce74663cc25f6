"""A worker's part of a load: records in, rows and vectors out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from ctdb.errors import CtdbError
from ctdb.language.extraction import Extractor
from ctdb.language.facts import Interval
from ctdb.language.reading import Reading, read_trials
from ctdb.neural.choice import extractor_for
from ctdb.sources import Record, Rejected, parse
from ctdb.store.connection import Database
from ctdb.store.documents import fields_of, vectors_of
from ctdb.store.lexicon import Lexicon
from ctdb.store.rows import Row, rows_of
from ctdb.store.versions import Version, extractor_mark, stored_versions, version_of
from ctdb.trial import Trial

_READ_TOGETHER = 50


@dataclass(frozen=True, slots=True)
class Prepared:
    version: Version
    document_id: int
    overall_status: str | None
    sex: str
    age_years: Interval
    rows: dict[str, list[Row]]
    vectors: dict[str, bytes]


@dataclass(frozen=True, slots=True)
class Known:
    """A record that was not read, because it would not replace the stored one."""

    version: Version
    record: Record


Outcome = Prepared | Known | Rejected


class Preparer:
    def __init__(self, database: Database) -> None:
        self._connection = database.connect()
        self._connection.autocommit = True
        self._lexicon = Lexicon(self._connection)

    def close(self) -> None:
        self._connection.close()

    def prepare(self, records: Sequence[Record], *, skip_known: bool = True) -> list[Outcome]:
        """An outcome for each record, in order."""
        outcomes: dict[int, Outcome] = {}
        trials: dict[int, Trial] = {}
        for place, record in enumerate(records):
            try:
                trials[place] = parse(record)
            except CtdbError as error:
                outcomes[place] = Rejected(record.origin, str(error))

        stored = stored_versions(self._connection, (trial.nct_id for trial in trials.values())) if skip_known else {}
        mark = extractor_mark(self._connection)
        versions: dict[int, Version] = {}
        for place, trial in trials.items():
            version = version_of(trial, mark)
            if version.change_from(stored.get(trial.nct_id)) in ("unchanged", "older"):
                outcomes[place] = Known(version, records[place])
            else:
                versions[place] = version

        readings: dict[int, tuple[Version, Reading]] = {}
        for place, read in zip(
            versions, _read([trials[place] for place in versions], extractor_for(mark)), strict=True
        ):
            if isinstance(read, CtdbError):
                outcomes[place] = Rejected(records[place].origin, str(read))
            else:
                readings[place] = versions[place], read

        outcomes.update(zip(readings, self._index(list(readings.values())), strict=True))
        return [outcomes[place] for place in range(len(records))]

    def _index(self, readings: Sequence[tuple[Version, Reading]]) -> list[Prepared]:
        if not readings:
            return []
        all_fields = [fields_of(reading) for _, reading in readings]
        self._lexicon.learn(chain.from_iterable(tokens for fields in all_fields for tokens in fields.values()))
        ids = self._connection.execute(
            "SELECT nextval('ctdb_internal.document_ids') FROM generate_series(1, %s)", (len(readings),)
        )
        return [
            Prepared(
                version,
                id,
                reading.trial.overall_status,
                reading.trial.sex,
                reading.trial.age_years,
                rows_of(reading, id),
                vectors_of(fields, self._lexicon),
            )
            for (version, reading), fields, (id,) in zip(readings, all_fields, ids, strict=True)
        ]


def _read(
    trials: Sequence[Trial], extractor: Extractor, together: int = _READ_TOGETHER
) -> Iterator[Reading | CtdbError]:
    for start in range(0, len(trials), together):
        group = trials[start : start + together]
        try:
            yield from read_trials(group, extractor)
        except CtdbError as error:
            # Read singly, the others of the group are not lost with the faulty one.
            yield from _read(group, extractor, 1) if len(group) > 1 else [error]
