"""What a writer does before and after its batches: the lock, indexes, foreign keys, compaction and statistics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Executable, delete, exists, func, insert, literal, select, text
from sqlalchemy.schema import AddConstraint, CreateIndex, DropConstraint, DropIndex

from ctdb.store import sql_files
from ctdb.store.connection import Database, driver, explained
from ctdb.store.schema import ensure_current, require_primary
from ctdb.store.search_tables import batches, documents, postings
from ctdb.store.sync_tables import metadata

_MOST_BATCHES = 8
# Work on the whole database waits until this share of it has changed, so its cost for each trial stays constant.
_CHANGED_SHARE = 0.1

_FOREIGN_KEYS = [key for table in metadata.sorted_tables for key in table.foreign_key_constraints]
# Those on nct_id stay: the loader, and anyone who matches meanwhile, looks trials up by them.
_LATER_INDEXES = [index for table in metadata.sorted_tables for index in table.indexes if "nct_id" not in index.columns]


@contextmanager
def sole_writer(database: Database, on_wait: Callable[[str], None]) -> Iterator[Connection]:
    """Writers take turns. The lock lasts as long as the connection, so a kill frees it."""
    with explained():
        ensure_current(database, create=True)
        with database.engine.connect() as connection:
            with connection.begin():
                require_primary(connection)
                # This connection waits on workers, on other loads and on the registry, and builds indexes.
                connection.execute(
                    text("SET statement_timeout = 0; SET lock_timeout = 0; SET idle_session_timeout = 0")
                )
                if not connection.scalar(text("SELECT pg_try_advisory_lock(hashtext('ctdb load'))")):
                    on_wait("Waiting for another load")
                    connection.execute(text("SELECT pg_advisory_lock(hashtext('ctdb load'))"))
            yield connection


def suspend_checks_if_empty(connection: Connection) -> None:
    """Building an index or checking a key once is several times cheaper than row by row."""
    if connection.scalar(select(exists(documents.select()))) or not _owns_tables(connection) or _is_in_use(connection):
        return
    for key in _FOREIGN_KEYS:
        connection.execute(DropConstraint(key, if_exists=True))
    for index in _LATER_INDEXES:
        connection.execute(DropIndex(index, if_exists=True))


def missing_checks(connection: Connection) -> list[Executable]:
    """What a first load has yet to build, also after it was killed."""
    present = set(
        connection.scalars(
            text(
                "SELECT conname FROM pg_constraint WHERE connamespace::regnamespace::text IN ('ctdb', 'ctdb_internal')"
                " UNION SELECT indexname FROM pg_indexes WHERE schemaname IN ('ctdb', 'ctdb_internal')"
            )
        )
    )
    return [
        *(CreateIndex(index) for index in _LATER_INDEXES if index.name not in present),
        *(AddConstraint(key) for key in _FOREIGN_KEYS if key.name not in present),
    ]


def _owns_tables(connection: Connection) -> bool:
    query = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'ctdb.trials'::regclass"
    return bool(connection.scalar(text(query)))


def _is_in_use(connection: Connection) -> bool:
    """Dropping a key would wait for an open transaction, and every later reader would wait behind it."""
    query = """
        SELECT EXISTS (
            SELECT FROM pg_locks
            JOIN pg_class ON pg_class.oid = relation
            JOIN pg_stat_activity USING (pid)
            WHERE relnamespace::regnamespace::text IN ('ctdb', 'ctdb_internal')
                AND datname = current_database() AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
        )
    """
    return bool(connection.scalar(text(query)))


def finish(connection: Connection, changed: int) -> None:
    """Follows the last batch. None of it blocks a reader."""
    with connection.begin():
        missing = missing_checks(connection)
        for statement in missing:
            connection.execute(statement)
    with connection.begin():
        held = _tidy_postings(connection)
    if missing or changed > _CHANGED_SHARE * held:
        _vacuum(connection)


def _tidy_postings(connection: Connection) -> int:
    """Keeps a term's rows few, and returns the number of trials."""
    found = connection.execute(select(batches).order_by(batches.c.id)).all()
    if len(found) > 1:
        base, *recent = found
        changed = sum(each.added + each.removed for each in recent)
        stale = sum(each.removed for each in recent)
        if stale > _CHANGED_SHARE * base.added or (
            len(found) > _MOST_BATCHES and changed > _CHANGED_SHARE * base.added
        ):
            compact(connection)
        elif len(found) > _MOST_BATCHES:
            _merge_recent(connection, base.id, recent[-1].id + 1)
    return sum(each.added - each.removed for each in found)


def compact(connection: Connection) -> None:
    connection.execute(text("SET LOCAL work_mem = '128MB'; SET LOCAL jit = off"))
    driver(connection).execute(sql_files.source("compact").encode())


def _merge_recent(connection: Connection, base: int, merged: int) -> None:
    """Makes one batch of those after the first, whose rows it leaves alone."""
    counts = [column.name for column in postings.c if column.name.startswith("df_")]
    statement = f"""
        WITH recent AS (DELETE FROM ctdb_internal.postings WHERE batch > :base RETURNING *)
        INSERT INTO ctdb_internal.postings (term, batch, {", ".join(counts)}, entries)
        SELECT term, :merged, {", ".join(f"sum({name}) FILTER (WHERE coalesce(place, 1) = 1)" for name in counts)},
            array_remove(array_agg(entry ORDER BY entry), NULL)
        FROM recent LEFT JOIN unnest(entries) WITH ORDINALITY AS listed (entry, place) ON true
        GROUP BY term
    """
    connection.execute(text(statement), {"base": base, "merged": merged})
    gone = delete(batches).where(batches.c.id > base).returning(batches).cte()
    totals = select(literal(merged), func.sum(gone.c.added), func.sum(gone.c.removed), func.max(gone.c.written_at))
    connection.execute(insert(batches).from_select(["id", "added", "removed", "written_at"], totals).add_cte(gone))


def _vacuum(connection: Connection) -> None:
    """Fresh statistics, so that the first query after a large load is planned well. Autovacuum follows small ones."""
    raw = driver(connection)
    raw.autocommit = True
    # Truncating a table's empty end would lock readers out, and cancel queries on a standby.
    raw.execute(f"VACUUM (ANALYZE, TRUNCATE false) {', '.join(metadata.tables)}".encode())
    raw.autocommit = False
