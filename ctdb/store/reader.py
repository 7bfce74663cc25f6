"""Read-only logins, for BI tools and analysts."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg import errors, sql

from ctdb import settings
from ctdb.errors import CtdbError
from ctdb.store.connection import Database, explained
from ctdb.store.schema import SCHEMAS, ensure_current
from ctdb.store.server import EmbeddedServer, tcp

Connection = psycopg.Connection[Any]

# A role's comment says that ctdb made it. No other role is ever changed.
_MARK = "A read-only login made by ctdb."
# What needs no quoting in SQL, a URL or an ODBC connection string.
_PLAIN_NAME = re.compile(r"(?!pg_|public$|none$)[a-z_][a-z0-9_]{0,62}")

# The public functions run with the caller's rights, so it must read the internal schema too.
_RIGHTS = (
    "{grant} USAGE ON SCHEMA {schemas} {to} {user}",
    "{grant} SELECT ON ALL TABLES IN SCHEMA {schemas} {to} {user}",
    "{grant} EXECUTE ON ALL FUNCTIONS IN SCHEMA {schemas} {to} {user}",
    *(
        "ALTER DEFAULT PRIVILEGES FOR ROLE {owner}, CURRENT_USER IN SCHEMA {schemas} {grant} " + right + " {to} {user}"
        for right in ("SELECT ON TABLES", "EXECUTE ON FUNCTIONS")
    ),
)
_CONNECT = "{grant} CONNECT ON DATABASE {database} {to} {user}"
_SESSION_DEFAULTS = (
    "ALTER ROLE {user} IN DATABASE {database} SET default_transaction_read_only = on",
    "ALTER ROLE {user} IN DATABASE {database} SET search_path = ctdb, public",
)
# PostgreSQL lets every role write in these ways. They are ours to close on the embedded server only.
_OPEN_TO_ALL = (
    "REVOKE TEMPORARY ON DATABASE {database} FROM PUBLIC",
    "REVOKE EXECUTE ON FUNCTION lo_creat, lo_create, lo_from_bytea,"
    " pg_logical_emit_message(boolean, text, text, boolean), pg_logical_emit_message(boolean, text, bytea, boolean)"
    " FROM PUBLIC",
)
_LOOPHOLES = """
    SELECT 'create temporary tables' WHERE has_database_privilege(%(user)s, current_database(), 'TEMPORARY')
    UNION ALL
    SELECT 'create large objects' WHERE has_function_privilege(%(user)s, 'lo_create(oid)', 'EXECUTE')
    UNION ALL
    SELECT 'create tables in schema ' || nspname FROM pg_namespace
    WHERE nspname !~ '^pg_' AND has_schema_privilege(%(user)s, oid, 'CREATE')
"""


@dataclass(frozen=True, slots=True)
class Login:
    """`password` is None when an earlier one still holds. `caveats` are what the server's own grants let it do."""

    host: str
    port: int
    database: str
    user: str
    password: str | None = field(repr=False)
    caveats: tuple[str, ...]


def make_reader(database: Database, user: str, *, port: int | None = None, new_password: bool = False) -> Login:
    """Makes the login, or renews its grants. On the embedded server, also opens the loopback port."""
    if port and not database.embedded:
        raise CtdbError("--port is for the embedded server. Another server keeps the port that it has.")
    with _administering(database) as connection:
        _is_reader(connection, user)
        host, server_port, name = connection.info.host, connection.info.port, connection.info.dbname
    # Before the password is set: a failure after that would lose it.
    if database.embedded:
        with explained():
            host, server_port = tcp.LOOPBACK, EmbeddedServer(settings.home()).open_port(port)
    with _administering(database) as connection:
        if is_new := not _is_reader(connection, user):
            _run(connection, user, "CREATE ROLE {user} LOGIN NOINHERIT", "COMMENT ON ROLE {user} IS {mark}")
        password = _set_password(connection, user) if is_new or new_password else None
        _run(connection, user, *_RIGHTS, *_SESSION_DEFAULTS, *(_OPEN_TO_ALL if database.embedded else ()))
        if connection.execute("SELECT WHERE has_database_privilege(%s, %s, 'CONNECT')", [user, name]).rowcount == 0:
            _run(connection, user, _CONNECT)
        caveats = tuple(row[0] for row in connection.execute(_LOOPHOLES, {"user": user}))
    return Login(host, server_port, name, user, password, caveats)


def remove_reader(database: Database, user: str) -> bool:
    """False if there was none. With the embedded server's last reader goes its port."""
    with _administering(database) as connection:
        existed = _is_reader(connection, user)
        if existed:
            _run(connection, user, *_RIGHTS, _CONNECT, revoke=True)
            try:
                with connection.transaction():
                    _run(connection, user, "DROP ROLE {user}")
            except errors.DependentObjectsStillExist:
                connection.commit()
                raise CtdbError(f"{user} lost its rights to these trials, but stays: it has others.") from None
        left = connection.execute("SELECT FROM pg_roles WHERE shobj_description(oid, 'pg_authid') = %s", [_MARK])
        is_port_unused = database.embedded and left.rowcount == 0
    if is_port_unused:
        with explained():
            EmbeddedServer(settings.home()).close_port()
    return existed


@contextmanager
def _administering(database: Database) -> Iterator[Connection]:
    """One transaction, so that a refusal leaves nothing half made."""
    with explained():
        ensure_current(database)
        try:
            with database.connect() as connection:
                connection.execute("SELECT pg_advisory_xact_lock(hashtext('ctdb upgrade'))")
                yield connection
        except errors.InsufficientPrivilege:
            raise CtdbError(
                "This role may not manage logins. Use --db with a superuser, or a role that owns ctdb's tables and "
                "has CREATEROLE."
            ) from None


def _is_reader(connection: Connection, user: str) -> bool:
    """False when the name is free."""
    if not _PLAIN_NAME.fullmatch(user):
        raise CtdbError("Name the login with up to 63 small letters, digits and _, and not pg_..., public or none.")
    found = connection.execute("SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = %s", [user])
    if (row := found.fetchone()) and row[0] != _MARK:
        raise CtdbError(f"The role {user} exists, and is not a reader that ctdb made. Choose another with --user.")
    return row is not None


def _set_password(connection: Connection, user: str) -> str:
    password = secrets.token_hex(16)
    # Only the verifier travels, so no server log can hold the password.
    verifier = connection.pgconn.encrypt_password(password.encode(), user.encode(), b"scram-sha-256").decode()
    connection.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(sql.Identifier(user), verifier))
    return password


def _run(connection: Connection, user: str, *statements: str, revoke: bool = False) -> None:
    [(owner,)] = connection.execute(
        "SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = 'ctdb.trials'::regclass"
    )
    parts = {
        "grant": sql.SQL("REVOKE" if revoke else "GRANT"),
        "to": sql.SQL("FROM" if revoke else "TO"),
        "schemas": sql.SQL(", ").join(map(sql.Identifier, SCHEMAS)),
        "database": sql.Identifier(connection.info.dbname),
        "user": sql.Identifier(user),
        "owner": sql.Identifier(owner),
        "mark": sql.Literal(_MARK),
    }
    for statement in statements:
        connection.execute(sql.SQL(statement).format(**parts))
