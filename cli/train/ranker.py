"""ctdb train ranker"""

from pathlib import Path

import click

from ctdb.errors import CtdbError

from .. import options as shared


@click.command("ranker")
@click.argument("topics")
@click.argument("qrels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--folds",
    type=click.IntRange(2, 20),
    help="Also cross-validate in this many folds, to show whether refitting beats the shipped weights.",
)
@shared.database_option
def command(topics: str, qrels: Path, folds: int | None) -> None:
    """Refit the default run's weights on your own judgments, starting from the shipped ones.

    The default run uses them from then on. Delete the saved file to go back.
    """
    from ctdb.matching.matcher import Matcher
    from ctdb.matching.ranking import training, validation, weights

    patients, judged = shared.judged_topics(topics, qrels)
    with Matcher(shared.open_database()) as matcher, matcher.reading() as connection:
        every = (training.Topic(connection, each, judged[each.id]) for each in patients)
        if not (usable := [topic for topic in every if topic.relevant]):
            raise CtdbError(f"No trial that {qrels} grades 1 or 2 is loaded, so there is nothing to learn from.")
        if folds:
            before, after = validation.compare_with_shipped(usable, folds)
            click.echo(
                f"nDCG@10: {before.mean('nDCG@10'):.3f} as shipped, {after.mean('nDCG@10'):.3f} refitted on the other "
                f"folds (p = {after.p_value(before, 'nDCG@10'):.3f})."
            )
        fitted, _ = training.fit(usable, weights.shipped())
    fitted.save(weights.trained_path())
    click.echo(f"Learned from {len(usable):,} topics. Saved in {weights.trained_path()}.")
