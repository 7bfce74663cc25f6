"""Creating the schema, upgrading it, and checking that it is current."""

from importlib.resources import files
from typing import Any

import psycopg
from sqlalchemy import Connection, text

from ctdb.errors import CtdbError
from ctdb.store import definitions, sql_files
from ctdb.store.connection import Database, driver

REVISION = "0001"
SCHEMAS = ("ctdb", "ctdb_internal")
OLDEST_SERVER = 14
OLDEST_PGVECTOR = (0, 7)


def _is_ours(name: str | None, kind: str, _parents: object) -> bool:
    return kind != "schema" or name in SCHEMAS


MIGRATION_OPTIONS: dict[str, Any] = {
    "version_table_schema": "ctdb_internal",
    "include_schemas": True,
    "include_name": _is_ours,
}


def upgrade(database: Database) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"database": database})
    config.set_main_option("script_location", str(files("ctdb.migrations")).replace("%", "%%"))
    command.upgrade(config, "head")


def ensure_current(database: Database, *, create: bool = False) -> None:
    """The embedded database upgrades itself. On another server that is the DBA's decision, once it holds a schema."""
    with database.connect() as connection:
        revision, functions = installed(connection)
    if (revision, functions) == (REVISION, sql_files.definitions_digest()):
        return
    _refuse_newer(revision)
    if database.embedded or (create and revision is None):
        upgrade(database)
    elif revision is None:
        raise CtdbError("This database has no ctdb schema yet. Run `ctdb load PATH` or `ctdb db upgrade`.")
    else:
        raise CtdbError("This database's schema is from another version of ctdb. Run `ctdb db upgrade`.")


def installed(connection: psycopg.Connection[Any]) -> tuple[str | None, str | None]:
    """The revision of the tables and the digest of the functions."""
    if connection.execute("SELECT to_regclass('ctdb_internal.versions')").fetchone() == (None,):
        return None, None
    return connection.execute(
        "SELECT version_num, (SELECT digest FROM ctdb_internal.versions WHERE part = 'functions')"
        " FROM ctdb_internal.alembic_version"
    ).fetchone() or (None, None)


def prepare(connection: Connection) -> None:
    """Makes what must exist before Alembic runs: pgvector and the two schemas."""
    raw = driver(connection)
    if raw.info.server_version < OLDEST_SERVER * 10_000:
        raise CtdbError(f"ctdb needs PostgreSQL {OLDEST_SERVER} or newer.")
    if raw.info.parameter_status("server_encoding") != "UTF8":
        raise CtdbError(
            "ctdb needs a UTF8 database. Make one with CREATE DATABASE ... TEMPLATE template0 ENCODING 'UTF8'."
        )
    require_primary(connection)
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('ctdb upgrade'))"))
    try:
        raw.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.Error:
        raise CtdbError(
            "This database lacks pgvector. Install it on the server, and run CREATE EXTENSION vector as a superuser."
        ) from None
    version, pgvector_schema = connection.execute(
        text("SELECT extversion, extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'")
    ).one()
    if tuple(map(int, version.split(".")[:2])) < OLDEST_PGVECTOR:
        raise CtdbError(f"ctdb needs pgvector 0.7 or newer, not {version}. Run ALTER EXTENSION vector UPDATE.")
    # A DBA may keep pgvector in any schema. Functions remember this path; everything of ours is qualified.
    connection.execute(text("SELECT set_config('search_path', :schema, true)"), {"schema": pgvector_schema})
    # For a role named ctdb, SQLAlchemy took our own schema for the default one.
    connection.dialect.default_schema_name = pgvector_schema
    for schema in SCHEMAS:
        # IF NOT EXISTS would still need the right to create, which a role given ready schemas may lack.
        if connection.execute(text("SELECT to_regnamespace(:name)"), {"name": schema}).scalar() is None:
            try:
                raw.execute(f"CREATE SCHEMA {schema}")
            except psycopg.errors.InsufficientPrivilege:
                grant = f"GRANT CREATE ON DATABASE {raw.info.dbname} TO {raw.info.user}"
                raise CtdbError(f"This role may not create ctdb's schemas. Ask the DBA to run {grant}.") from None
    _refuse_newer(installed(raw)[0])


def _refuse_newer(revision: str | None) -> None:
    if revision is not None and revision > REVISION:
        raise CtdbError("This database was made by a newer ctdb. Upgrade ctdb.")


def require_primary(connection: Connection) -> None:
    if connection.scalar(text("SELECT pg_is_in_recovery()")):
        raise CtdbError("This server is a standby, which cannot be changed. Name its primary in --db.")


def install_functions(connection: Connection) -> None:
    raw = driver(connection)
    revision, functions = installed(raw)
    if revision != REVISION or functions == sql_files.definitions_digest():
        return
    definitions.install(raw)
    record_version(raw, "functions", sql_files.definitions_digest())


def record_version(connection: psycopg.Connection[Any], part: str, digest: str) -> None:
    connection.execute(
        "INSERT INTO ctdb_internal.versions VALUES (%s, %s) ON CONFLICT (part) DO UPDATE SET digest = excluded.digest",
        (part, digest),
    )
