"""A user's own SQL: one statement, or psql."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import psycopg
from psycopg.conninfo import make_conninfo

from ctdb import settings
from ctdb.errors import CtdbError
from ctdb.store.connection import Database, explained
from ctdb.store.schema import ensure_current
from ctdb.store.server import EmbeddedServer

# PostgreSQL's own spelling of these reads better than a Python object's.
_AS_TEXT = ("numrange", "nummultirange", "interval", "record")


@dataclass(frozen=True, slots=True)
class Result:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    status: str


def run_statement(database: Database, statement: str, write: bool) -> Result:
    with explained():
        if database.embedded:
            ensure_current(database)
        with database.connect() as connection:
            for name in _AS_TEXT:
                connection.adapters.register_loader(name, psycopg.types.string.TextLoader)
            connection.autocommit = write  # VACUUM and its like refuse a transaction
            connection.read_only = not write
            connection.execute("SELECT set_config('search_path', 'ctdb, ' || current_setting('search_path'), false)")
            try:
                # Preparing admits one statement only, so a second cannot lift the read-only mode.
                cursor = connection.execute(statement.encode(errors="replace"), prepare=True)
            except psycopg.errors.ReadOnlySqlTransaction as error:
                raise CtdbError(f"PostgreSQL: {error.diag.message_primary}. Add --write to allow changes.") from None
            columns = [column.name for column in cursor.description or ()]
            return Result(columns, cursor.fetchall() if columns else [], cursor.statusmessage or "")


def open_psql(database: Database, write: bool) -> NoReturn:
    if database.embedded:
        ensure_current(database)
    psql = shutil.which("psql") if not database.embedded else None
    options = dict(database.options)
    environment = dict(os.environ)
    # A command line is visible to other users of the machine.
    if password := options.pop("password", None):
        environment["PGPASSWORD"] = password
    if not write:
        options["options"] = f"{options.get('options', '')} -c default_transaction_read_only=on"
    program = psql or str(EmbeddedServer(settings.home()).psql_path())
    os.execve(program, [program, make_conninfo(**options)], environment)
