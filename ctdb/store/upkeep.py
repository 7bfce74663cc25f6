"""What a load does before and after its batches: indexes, foreign keys, compaction and statistics."""

from sqlalchemy import Connection, exists, func, select, text
from sqlalchemy.schema import AddConstraint, CreateIndex, DropConstraint, DropIndex

from ctdb.store import sql_files
from ctdb.store.connection import driver
from ctdb.store.search_tables import batches, documents
from ctdb.store.sync_tables import metadata

_MOST_BATCHES = 8
_MOST_STALE_SHARE = 0.1

_FOREIGN_KEYS = [key for table in metadata.sorted_tables for key in table.foreign_key_constraints]
# Those on nct_id stay: the loader, and anyone who matches meanwhile, looks trials up by them.
_LATER_INDEXES = [index for table in metadata.sorted_tables for index in table.indexes if "nct_id" not in index.columns]


def suspend_checks_if_empty(connection: Connection) -> None:
    """Building an index or checking a key once is several times cheaper than row by row."""
    if connection.scalar(select(exists(documents.select()))) or not _owns_tables(connection):
        return
    for key in _FOREIGN_KEYS:
        connection.execute(DropConstraint(key, if_exists=True))
    for index in _LATER_INDEXES:
        connection.execute(DropIndex(index, if_exists=True))


def restore_checks(connection: Connection) -> None:
    """Adds whatever is missing, so that it also finishes the work of a load that was killed."""
    present = set(
        connection.scalars(
            text(
                "SELECT conname FROM pg_constraint WHERE connamespace::regnamespace::text LIKE 'ctdb%'"
                " UNION SELECT indexname FROM pg_indexes WHERE schemaname LIKE 'ctdb%'"
            )
        )
    )
    for index in _LATER_INDEXES:
        if index.name not in present:
            connection.execute(CreateIndex(index))
    for key in _FOREIGN_KEYS:
        if key.name not in present:
            connection.execute(AddConstraint(key))


def _owns_tables(connection: Connection) -> bool:
    query = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'ctdb.trials'::regclass"
    return bool(connection.scalar(text(query)))


def compact_if_due(connection: Connection) -> None:
    count, added, removed = connection.execute(
        select(func.count(), func.sum(batches.c.added), func.sum(batches.c.removed))
    ).one()
    if count > _MOST_BATCHES or (count and removed > _MOST_STALE_SHARE * added):
        compact(connection)


def compact(connection: Connection) -> None:
    connection.execute(text("SET LOCAL work_mem = '128MB'; SET LOCAL jit = off"))
    driver(connection).execute(sql_files.source("compact").encode())


def vacuum(connection: Connection) -> None:
    """Fresh statistics, so that the first query after a load is planned as well as later ones."""
    raw = driver(connection)
    raw.autocommit = True
    raw.execute(f"VACUUM (ANALYZE) {', '.join(metadata.tables)}".encode())
    raw.autocommit = False
