"""ctdb load"""

from pathlib import Path

import click

from ._neural import extractor_option
from .options import database_option, open_database, warn


@click.command("load")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--workers", type=click.IntRange(1, 256), help="Processes that read trials. [default: one a core]")
@extractor_option
@database_option
def command(paths: tuple[Path, ...], workers: int | None, extractor: str | None) -> None:
    """Load or update trials from files, folders and zip archives.

    Reads registry XML, API v2 JSON and JSON Lines, and BEIR corpus files, plain or gzipped.
    """
    from ctdb.neural import choice
    from ctdb.store.loader import load

    from ._progress import load_progress

    database = open_database()
    if extractor:
        choice.choose(database, extractor)
    with load_progress() as progress:
        summary = load(database, paths, progress, workers or 0)
    click.echo(summary)
    if extractor:
        with database.engine.connect() as connection:
            if warning := choice.warning_if_mixed(connection):
                warn(warning)
    if not summary.read:
        warn("Error: no trial file was found.")
    if summary.rejected or not summary.read:
        raise click.exceptions.Exit(1)
