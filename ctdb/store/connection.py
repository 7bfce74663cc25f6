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
            return {"connect_timeout": CONNECT_SECONDS, "application_name": "ctdb", **conninfo_to_dict(self.url)}
        except psycopg.ProgrammingError:
            # libpq's own message quotes the URL, password included.
            raise CtdbError(
                "The database URL is not valid. Write postgresql://user:password@host:5432/name, "
                "with special characters in the password percent-encoded."
            ) from None

    def connect(self) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(**{**self.options, "client_encoding": "utf8"})
        except psycopg.OperationalError as error:
            if "@" in self.options.get("host", ""):
                raise CtdbError("The database URL has two @ signs. Write the one in the password as %40.") from None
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
        raise CtdbError(f"PostgreSQL: {str(cause).partition(chr(10))[0]}") from None
