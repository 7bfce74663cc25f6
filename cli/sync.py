"""ctdb sync"""

from contextlib import closing
from datetime import date, datetime

import click

from ._changes import statuses_option, workers_option
from .options import database_option, open_database

_REGISTRY = "https://clinicaltrials.gov/api/v2"
# The registry states no limit. Its users report about 50 requests a minute.
_PACE_SECONDS = 1.25


@click.command("sync")
@click.option("--condition", "conditions", metavar="TEXT", multiple=True, help="Follow a condition. Repeatable.")
@statuses_option("Follow trials with these statuses.")
@click.option("--all", "everything", is_flag=True, help="Follow every trial.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="Start from this day, as after a bulk download.")
@click.option("--full", is_flag=True, help="Read everything that is followed, not only what changed.")
@click.option("--forget", is_flag=True, help="Stop following what the other options name. Its trials stay.")
@click.option(
    "--registry",
    "url",
    metavar="URL",
    default=_REGISTRY,
    envvar="CTDB_REGISTRY_URL",
    show_default=True,
    show_envvar=True,
    help="The API, or a mirror of it.",
)
@click.option(
    "--pace",
    type=click.FloatRange(0, 60),
    default=_PACE_SECONDS,
    show_default=True,
    help="Seconds from request to request.",
)
@workers_option
@database_option
def command(
    conditions: tuple[str, ...],
    statuses: tuple[str, ...] | None,
    everything: bool,
    since: datetime | None,
    full: bool,
    forget: bool,
    url: str,
    pace: float,
    workers: int | None,
) -> None:
    """Load or update trials from ClinicalTrials.gov.

    With no option, fetches what has changed in all that the database follows: at first, every trial.
    """
    named = bool(conditions or statuses != () or everything)
    for wrong, message in (
        (everything and (conditions or statuses), "--all goes with neither --condition nor --status."),
        (not all(map(str.strip, conditions)), "--condition is empty."),
        (since and full, "Give either --since or --full."),
        (since and since.date() > date.today(), "--since lies in the future."),
        (forget and not named, "--forget needs --condition, --status or --all."),
    ):
        if wrong:
            raise click.UsageError(message)
    from ctdb.sources.registry import Registry
    from ctdb.store import selections, upkeep
    from ctdb.store.sync import sync

    from ._progress import load_progress

    chosen = [selections.Selection(each, statuses or ()) for each in conditions or [""]] if named else []
    database = open_database()
    if forget:
        with upkeep.sole_writer(database, lambda line: click.echo(line, err=True)) as connection, connection.begin():
            selections.forget(connection, chosen)
        click.echo(f"No longer following: {'; '.join(map(str, chosen))}.")
        return
    with load_progress() as progress, closing(Registry(url, pace, progress.stage)) as registry:
        start = since.date() if since else None
        summary = sync(database, registry, chosen, since=start, full=full, progress=progress, workers=workers or 0)
    click.echo(summary)
    if summary.rejected:
        raise click.exceptions.Exit(1)
