"""What a database is, and how much it holds."""

from datetime import date

from sqlalchemy import Connection, func, select, text

from ctdb.store import sql_files
from ctdb.store.connection import Database, driver, explained
from ctdb.store.schema import REVISION, installed
from ctdb.store.search_tables import batches
from ctdb.store.sync_tables import sync_marks
from ctdb.store.tables import trials


def data_date(connection: Connection) -> date | None:
    """The registry release that every sync has reached or, with no sync, the day of the newest record."""
    synced = select(func.min(sync_marks.c.complete_through)).scalar_subquery()
    newest = select(func.max(trials.c.last_update_posted_date)).scalar_subquery()
    found: date | None = connection.scalar(select(func.coalesce(synced, newest)))
    return found


def describe(database: Database) -> dict[str, str]:
    with explained(), database.engine.connect() as connection:
        facts = {"Server": database.address, "PostgreSQL": connection.scalar(text("SHOW server_version"))}
        if database.embedded:
            facts["URL"] = database.url
        revision, functions = installed(driver(connection))
        if (revision, functions) != (REVISION, sql_files.definitions_digest()):
            return {**facts, "Schema": f"{'not current' if revision else 'none yet'}; run `ctdb db upgrade`"}
        count, newest = connection.execute(select(func.count(), func.max(trials.c.last_update_posted_date))).one()
        loaded = connection.scalar(select(func.max(batches.c.written_at)))
        return {
            **facts,
            "Schema": f"current, at revision {revision}",
            "Trials": f"{count:,}",
            "Newest record": str(newest or "none with a date"),
            "Last change": f"{loaded:%Y-%m-%d %H:%M %Z}" if loaded else "never",
            "Size": connection.scalar(text("SELECT pg_size_pretty(pg_database_size(current_database()))")),
        }
