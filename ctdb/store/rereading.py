"""Reads stored trials again with today's rules. It needs no files: the tables keep each trial's source text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import product
from typing import Any

from sqlalchemy import Connection, Row, Table, Text, cast, select

from ctdb.language.facts import DAYS_IN, Age
from ctdb.sources import Record
from ctdb.store import tables
from ctdb.store.connection import Database, driver
from ctdb.store.loader import CHUNK_RECORDS, Progress, Summary, loading
from ctdb.store.numbers import numeric_range
from ctdb.store.preparation import Outcome, Prepared
from ctdb.store.search_tables import documents, embeddings
from ctdb.store.versions import current_version
from ctdb.trial import Contact, Intervention, Site, Trial


def reread(database: Database, progress: Progress | None = None, workers: int = 0) -> Summary:
    """Takes only the trials that other rules read, so a rerun goes on where a killed one stopped."""
    kept: dict[str, tuple[bytes, str | None]] = {}

    def stale(connection: Connection) -> Iterator[Record]:
        last, version = "", current_version(driver(connection))
        while found := connection.execute(
            select(documents.c.nct_id, documents.c.content_hash, cast(embeddings.c.embedding, Text))
            .outerjoin_from(documents, embeddings, documents.c.nct_id == embeddings.c.nct_id)
            .where(documents.c.reader_version != version, documents.c.nct_id > last)
            .order_by(documents.c.nct_id)
            .limit(CHUNK_RECORDS)
        ).all():
            kept.update((row.nct_id, (row.content_hash, row.embedding)) for row in found)
            last = found[-1].nct_id
            for trial in stored_trials(connection, [row.nct_id for row in found]):
                yield Record(trial.nct_id, b"", trial)

    def restore(batch: Sequence[Outcome]) -> None:
        """The record has not changed, so its hash and embedding hold, though the tables spell some of it otherwise."""
        written = {each.version.nct_id: kept.pop(each.version.nct_id) for each in batch if isinstance(each, Prepared)}
        cursor = driver(loader.connection).cursor()
        cursor.executemany(
            "UPDATE ctdb_internal.documents SET content_hash = %s WHERE nct_id = %s",
            [(content_hash, nct_id) for nct_id, (content_hash, _) in written.items()],
        )
        cursor.executemany(
            "INSERT INTO ctdb_internal.embeddings (nct_id, embedding) VALUES (%s, %s)",
            [(nct_id, embedding) for nct_id, (_, embedding) in written.items() if embedding],
        )

    with loading(database, progress, workers) as loader, database.engine.connect() as source:
        loader.store(stale(source.execution_options(isolation_level="AUTOCOMMIT")), restore)
    return loader.summary


def stored_trials(connection: Connection, nct_ids: Sequence[str]) -> Iterator[Trial]:
    def rows(table: Table) -> dict[str, list[Row[Any]]]:
        by_trial = defaultdict(list)
        for row in connection.execute(select(table).where(table.c.nct_id.in_(nct_ids)).order_by(*table.primary_key)):
            by_trial[row.nct_id].append(row)
        return by_trial

    conditions, keywords, interventions, sites = map(
        rows, (tables.conditions, tables.keywords, tables.interventions, tables.sites)
    )
    for nct_id, [row] in rows(tables.trials).items():
        trial = Trial(
            **_same_named(Trial, row),
            conditions=tuple(each.name for each in conditions[nct_id]),
            keywords=tuple(each.name for each in keywords[nct_id] if not each.is_mesh),
            mesh_terms=tuple(each.name for each in keywords[nct_id] if each.is_mesh),
            interventions=tuple(Intervention(each.name, each.intervention_type) for each in interventions[nct_id]),
            sites=tuple(Site(**_same_named(Site, each), contact=_contact(each)) for each in sites[nct_id]),
            contact=_contact(row),
        )
        yield _with_ages(trial, row)


def _same_named(kind: type[Trial | Site], row: Row[Any]) -> dict[str, Any]:
    return {field.name: row._mapping[field.name] for field in fields(kind) if field.name in row._mapping}


def _contact(row: Row[Any]) -> Contact | None:
    parts = row.contact_name, row.contact_phone, row.contact_email
    return Contact(*parts) if any(parts) else None


def _with_ages(trial: Trial, row: Row[Any]) -> Trial:
    """A maximum's unit is not stored, but shows in where the range ends: at 3 years for 2 years, not for 24 months."""
    spelled = [
        replace(trial, min_age=low, max_age=high)
        for low, high in product(_spellings(row.min_age_years), _spellings(row.max_age_years))
    ]
    return next((each for each in spelled if numeric_range(each.age_years).upper == row.age_range.upper), spelled[0])


def _spellings(years: Any) -> list[Age | None]:
    if years is None:
        return [None]
    ages = [Age(round(float(years) * DAYS_IN["year"] / days), unit) for unit, days in DAYS_IN.items()]
    # Years that were edited by hand fit no unit exactly, and go to the nearest minute.
    return [*(age for age in ages if age.years.low == float(years)), ages[-1]]
