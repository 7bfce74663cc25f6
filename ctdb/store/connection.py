"""Reaching the database, and saying in one line why that failed."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from ctdb import settings
from ctdb.errors import CtdbError
from ctdb.store.server import EmbeddedServer

CONNECT_SECONDS = 10

_BAD_URL = (
    "The database URL is not valid. Write postgresql://user:password@host:5432/name, "
    "with special characters in the password percent-encoded: %40 for @, %2F for /."
)
_MISPLACED_AT = re.compile(r"postgres(?:ql)?://[^?]*[@/][^?]*@")
# By the start of the SQLSTATE.
_REMEDIES = {
    "53100": "The server's disk is full. Free some space, and run the same command again.",
    # A server whose write-ahead log finds no room stops without telling its clients why.
    **dict.fromkeys(
        ("57P", "08"), "Check that the server runs and has free disk space, and run the same command again."
    ),
}


@dataclass(frozen=True)
class Database:
    url: str = field(repr=False)
    embedded: bool = False

    @classmethod
    def open(cls, url: str | None = None) -> Self:
        """The server that `url` or CTDB_DATABASE_URL names, or else the embedded one."""
        url = url or os.environ.get("CTDB_DATABASE_URL")
        if not url:
            return cls.open_embedded("ctdb")
        return cls(re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url.strip()))

    @classmethod
    def open_embedded(cls, name: str) -> Self:
        server = EmbeddedServer(settings.home())
        server.start()
        server.ensure_database(name)
        return cls(server.url(name), embedded=True)

    @cached_property
    def options(self) -> dict[str, Any]:
        try:
            given = conninfo_to_dict(self.url)
        except (psycopg.ProgrammingError, UnicodeError):
            # libpq's own message quotes the URL, password included.
            raise CtdbError(_BAD_URL) from None
        # With a bare @ or / in the password, libpq would take the rest of it for a host or port, and quote it.
        if _MISPLACED_AT.match(self.url):
            raise CtdbError(_BAD_URL)
        return {"connect_timeout": CONNECT_SECONDS, "application_name": "ctdb", **given}

    def connect(self) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(**{**self.options, "client_encoding": "utf8"})
        except psycopg.OperationalError as error:
            cause = str(error).splitlines()[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip()
            raise CtdbError(
                f"Cannot connect to PostgreSQL: {cause}. Check that the server runs, and --db or CTDB_DATABASE_URL."
            ) from None

    @cached_property
    def engine(self) -> Engine:
        return create_engine("postgresql+psycopg://", creator=self.connect, poolclass=NullPool, hide_parameters=True)

    @property
    def address(self) -> str:
        """Where it is, without the password."""
        if self.embedded:
            return f"embedded server in {settings.home()}"
        host = self.options.get("host", "local socket")
        return f"{host}:{self.options.get('port', 5432)}/{self.options.get('dbname', '')}"


def driver(connection: Connection) -> psycopg.Connection[Any]:
    """The psycopg connection under SQLAlchemy's, for COPY and for scripts."""
    raw: psycopg.Connection[Any] = connection.connection.driver_connection  # type: ignore[assignment]
    return raw


@contextmanager
def explained() -> Iterator[None]:
    """Turns a database error into its first line. The rest can quote parameters, and so a note."""
    try:
        yield
    except (psycopg.Error, DBAPIError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        # A lost connection has no SQLSTATE.
        state = getattr(cause, "sqlstate", None) or ("08" if isinstance(cause, psycopg.OperationalError) else "")
        remedy = "".join(f". {advice}" for start, advice in _REMEDIES.items() if state.startswith(start))
        raise CtdbError(f"PostgreSQL: {str(cause).partition(chr(10))[0]}{remedy}") from None
