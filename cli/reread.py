"""ctdb reread"""

import click

from ._changes import workers_option
from ._neural import extractor_option
from .options import database_option, open_database


@click.command("reread")
@workers_option
@extractor_option
@database_option
def command(workers: int | None, extractor: str | None) -> None:
    """Read stored trials again, after an upgrade has changed the rules, or with another extractor.

    Needs no files, and skips the trials that the current rules have read.
    """
    from ctdb.neural import choice
    from ctdb.store.rereading import reread

    from ._progress import load_progress

    database = open_database()
    if extractor:
        choice.choose(database, extractor)
    with load_progress() as progress:
        summary = reread(database, progress, workers or 0)
    click.echo(summary if summary.read else "The current rules have read every trial.")
    if summary.rejected:
        raise click.exceptions.Exit(1)
