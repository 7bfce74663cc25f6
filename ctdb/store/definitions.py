"""Installs the shipped functions and views in place, so that their grants and the views built on them stay."""

import re
from typing import Any, NamedTuple

import psycopg
from psycopg.rows import args_row

from ctdb.errors import CtdbError
from ctdb.store import sql_files

Connection = psycopg.Connection[Any]

_SET_ASIDE = "_outdated"
_FUNCTION_NAME = re.compile(r"^CREATE OR REPLACE FUNCTION ([\w.]+)", re.MULTILINE)
_SIGNATURES = """
    SELECT pronamespace::regnamespace::text, proname, pg_get_function_identity_arguments(oid),
        pg_get_function_arguments(oid), pg_get_function_result(oid)
    FROM pg_proc WHERE pronamespace::regnamespace::text || '.' || proname = ANY (%s)
"""


class _Signature(NamedTuple):
    schema: str
    name: str
    identity: str
    arguments: str
    result: str

    def spelled(self, suffix: str = "") -> str:
        return f"{self.schema}.{self.name}{suffix}({self.identity})"


def install(connection: Connection) -> None:
    """CREATE OR REPLACE cannot change a signature: it fails, or leaves an overload that makes calls ambiguous."""
    outdated = _outdated(connection)
    _set_aside(connection, outdated)
    _define(connection)
    if not outdated:
        return
    try:
        connection.execute(f"DROP FUNCTION {', '.join(each.spelled(_SET_ASIDE) for each in outdated)}".encode())
    except psycopg.errors.DependentObjectsStillExist as error:
        use = (error.diag.message_detail or "").partition("\n")[0].replace(_SET_ASIDE, "")
        raise CtdbError(
            f"Nothing was upgraded: {use}, whose arguments or result change. Drop it, upgrade, and create it again."
        ) from None


def _outdated(connection: Connection) -> set[_Signature]:
    """Only PostgreSQL can spell the new signatures as it does the old, so they are defined once on trial."""
    if installed := _signatures(connection):
        with connection.transaction(force_rollback=True):
            _set_aside(connection, installed)
            _define(connection)
            return installed - _signatures(connection)
    return set()


def _signatures(connection: Connection) -> set[_Signature]:
    names = [name for file in sql_files.DEFINITIONS for name in _FUNCTION_NAME.findall(sql_files.source(file))]
    return set(connection.cursor(row_factory=args_row(_Signature)).execute(_SIGNATURES, (names,)))


def _set_aside(connection: Connection, functions: set[_Signature]) -> None:
    for each in functions:
        connection.execute(f"ALTER FUNCTION {each.spelled()} RENAME TO {each.name}{_SET_ASIDE}".encode())


def _define(connection: Connection) -> None:
    for file in sql_files.DEFINITIONS:
        connection.execute(sql_files.source(file).encode())
