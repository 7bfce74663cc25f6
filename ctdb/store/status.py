"""What a database is, and how much it holds."""

from datetime import date

from sqlalchemy import Connection, func, select, text

from ctdb.store import sql_files
from ctdb.store.connection import Database, driver, explained
from ctdb.store.schema import REVISION, installed
from ctdb.store.search_tables import batches, documents
from ctdb.store.selections import followed
from ctdb.store.sync_tables import sync_marks, sync_retries
from ctdb.store.tables import trials
from ctdb.store.upkeep import missing_checks
from ctdb.store.versions import current_version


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
        if revision and revision > REVISION:
            return {**facts, "Schema": "made by a newer ctdb; upgrade ctdb"}
        if (revision, functions) != (REVISION, sql_files.definitions_digest()):
            return {**facts, "Schema": f"{'not current' if revision else 'none yet'}; run `ctdb db upgrade`"}
        count = connection.scalar(select(func.count()).select_from(documents))
        loaded = connection.scalar(select(func.max(batches.c.written_at)))
        return {
            **facts,
            "Schema": f"current, at revision {revision}",
            "Trials": f"{count:,}",
            "Data as of": _age(data_date(connection)),
            **_syncs(connection),
            "Last change": f"{loaded:%Y-%m-%d %H:%M %Z}" if loaded else "never",
            "Size": connection.scalar(text("SELECT pg_size_pretty(pg_database_size(current_database()))")),
            **_to_do(connection),
        }


def _age(day: date | None) -> str:
    if day is None:
        return "unknown; no record has a date"
    days = max(0, (date.today() - day).days)
    return f"{day} ({'today' if days == 0 else '1 day old' if days == 1 else f'{days:,} days old'})"


def _syncs(connection: Connection) -> dict[str, str]:
    lines = [
        f"{selection}, {f'through {day}' if day else 'unfinished'}" for selection, day in followed(connection).items()
    ]
    return {"Follows": "; ".join(lines)} if lines else {}


def _to_do(connection: Connection) -> dict[str, str]:
    version = current_version(driver(connection))
    stale = connection.scalar(select(func.count()).where(documents.c.reader_version != version))
    rejected = connection.scalar(select(func.count()).select_from(sync_retries))
    notes = {
        "Read by other rules": stale and f"{stale:,}; run `ctdb reread`",
        "Rejected by sync": rejected and f"{rejected:,}; `ctdb sync` names them",
        "Indexes": missing_checks(connection) and "unfinished; if no load is running, run the last one again",
    }
    return {label: note for label, note in notes.items() if isinstance(note, str)}
