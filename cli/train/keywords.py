"""ctdb train keywords"""

import click

from ctdb.neural import models

from .._neural import training_options
from ..options import database_option, open_database


@click.command("keywords")
@click.option(
    "--trials", type=click.IntRange(1, 10**7), default=2000, show_default=True, help="How many to learn from."
)
@training_options(models.GENERATOR, epochs=1, rate=1e-3)
@database_option
def command(trials: int, schedule: models.Schedule) -> None:
    """Train a T5 model to write conditions and keywords, on the loaded trials' own.

    The default run then searches for what it writes for a note, too.
    """
    from ctdb.matching.matcher import Matcher
    from ctdb.neural import keywords

    with Matcher(open_database()) as matcher, matcher.reading() as connection:
        pairs = keywords.examples(connection, trials, schedule.seed)
    keywords.train(pairs, schedule)
    click.echo(f"Learned from {len(pairs):,} trials. Saved in {models.folder(keywords.PART)}.")
