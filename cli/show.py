"""ctdb show"""

import sys

import click

from ctdb.reports.safe import json_line

from . import options as shared


@click.command("show")
@click.argument("nct_id")
@shared.format_option("table", "json")
@shared.database_option
def command(nct_id: str, format: str) -> None:
    """Show what was read from a trial."""
    from ctdb.reports.trials import write_trial
    from ctdb.store.connection import explained
    from ctdb.store.lookup import stored_trial
    from ctdb.store.schema import ensure_current

    database = shared.open_database()
    with explained():
        ensure_current(database)
        with database.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
            trial = stored_trial(connection, nct_id)
    if format == "json":
        click.echo(json_line(trial))
    else:
        write_trial(sys.stdout, trial)
