"""Writes a batch of trials, and its part of the search index, in the caller's transaction."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import psycopg
from sqlalchemy import Table

from ctdb.store.indexes import INDEXES
from ctdb.store.numbers import numeric_range
from ctdb.store.postings import Vectors, posting_rows
from ctdb.store.preparation import Prepared
from ctdb.store.search_tables import documents, metadata, postings, vectors

_FURTHER_INDEXES = [name for name in INDEXES if name != "main"]
_TABLES_OF_A_TRIAL = [table for table in metadata.sorted_tables if "nct_id" in table.c]

Connection = psycopg.Connection[Any]


def copy(connection: Connection, table: Table, rows: Iterable[Sequence[object]], types: Sequence[str] = ()) -> None:
    """With `types`, in binary: a vector then travels as the bytes that it already is."""
    statement = f"COPY {table.fullname} ({', '.join(table.c.keys())}) FROM STDIN{' BINARY' if types else ''}"
    with connection.cursor().copy(statement.encode()) as stream:
        if types:
            stream.set_types(types)
        for row in rows:
            stream.write_row(row)


def write(connection: Connection, trials: Sequence[Prepared], replaced: Collection[str]) -> None:
    removed = _remove(connection, list(replaced)) if replaced else []
    for name in trials[0].rows if trials else ():
        copy(connection, metadata.tables[f"ctdb.{name}"], (row for trial in trials for row in trial.rows[name]))
    _write_vectors(connection, trials)
    [(batch,)] = connection.execute(
        "INSERT INTO ctdb_internal.batches SELECT coalesce(max(id), 0) + 1, %s, %s, now() FROM ctdb_internal.batches"
        " RETURNING id",
        (len(trials), len(removed)),
    )
    copy(connection, postings, posting_rows(batch, {trial.document_id: trial.vectors for trial in trials}, removed))


def _write_vectors(connection: Connection, trials: Sequence[Prepared]) -> None:
    copy(
        connection,
        documents,
        (
            (
                *(each.document_id, each.version.nct_id, each.overall_status, each.sex, numeric_range(each.age_years)),
                *(each.version.content_hash, each.version.reader_version, each.vectors["main"]),
            )
            for each in trials
        ),
        ["int4", "text", "text", "text", "numrange", "bytea", "text", "bytea"],
    )
    copy(
        connection,
        vectors,
        ((each.version.nct_id, *(each.vectors[name] for name in _FURTHER_INDEXES)) for each in trials),
        ["text", *["bytea"] * len(_FURTHER_INDEXES)],
    )


def _remove(connection: Connection, nct_ids: list[str]) -> list[Vectors]:
    """Deletes trials, and returns their vectors, whose terms the document frequencies must lose."""
    found = connection.execute(
        f"SELECT {', '.join(INDEXES)} FROM ctdb_internal.documents JOIN ctdb_internal.vectors USING (nct_id)"
        " WHERE nct_id = ANY (%s)".encode(),
        (nct_ids,),
        binary=True,
    ).fetchall()
    # Table by table, since a first load runs without foreign keys.
    for table in reversed(_TABLES_OF_A_TRIAL):
        connection.execute(f"DELETE FROM {table.fullname} WHERE nct_id = ANY (%s)".encode(), (nct_ids,), prepare=False)
    return [dict(zip(INDEXES, row, strict=True)) for row in found]
