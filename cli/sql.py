"""ctdb sql"""

import sys

import click

from . import options as shared


@click.command("sql")
@click.argument("query", required=False)
@click.option("--write", is_flag=True, help="Allow changes.")
@shared.format_option("table", "csv", "json")
@shared.database_option
def command(query: str | None, write: bool, format: str) -> None:
    """Run one SQL statement, read-only unless --write is given.

    With - the statement comes from standard input. With no QUERY, psql opens.
    """
    from ctdb.reports.rows import write_rows
    from ctdb.store.console import open_psql, run_statement

    database = shared.open_database()
    if query is None:
        open_psql(database, write)
    statement = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if query == "-" else query
    result = run_statement(database, statement, write)
    if result.columns:
        write_rows(sys.stdout, format, result.columns, result.rows)
    else:
        shared.warn(result.status)
