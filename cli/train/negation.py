"""ctdb train negation"""

from pathlib import Path

import click

from ctdb.errors import CtdbError
from ctdb.neural import models

from .._neural import hold_out_option, training_options
from ..options import database_option, open_database, patients


@click.command("negation")
@click.argument(
    "paths", metavar="[BIOSCOPE...]", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--notes", metavar="NOTE", multiple=True, help="A file or folder of notes to adapt to, too. Repeatable.")
@click.option(
    "--sentences",
    type=click.IntRange(0, 10**7),
    default=10_000,
    show_default=True,
    help="How many sentences to adapt on. 0 skips the adaptation, and needs no database.",
)
@hold_out_option
@training_options(models.ENCODER, epochs=6, rate=2e-4)
@database_option
def command(
    paths: tuple[Path, ...], notes: tuple[str, ...], sentences: int, hold_out: int, schedule: models.Schedule
) -> None:
    """Train NegBERT on BioScope's XML files, then adapt it to the loaded criteria.

    With no file, the model last trained on BioScope is adapted afresh. `ctdb load --extractor negation` uses it.
    """
    from ctdb.matching.matcher import Matcher
    from ctdb.neural import adaptation
    from ctdb.neural.bioscope import read_bioscope
    from ctdb.neural.labels import is_held_out
    from ctdb.neural.negbert import PART, UNADAPTED_PART, NegBert

    if not paths and not models.digest(UNADAPTED_PART):
        raise click.UsageError("Give BIOSCOPE, such as abstracts.xml: no model has been trained on it yet.")
    if notes and not sentences:
        raise click.UsageError("--notes serves the adaptation, which --sentences 0 skips.")
    # Every input is read first, so that a fault in one costs no training.
    corpus = {path: read_bioscope(path) for path in paths}
    training = [each for own in corpus.values() for each in own if not is_held_out(each.document, hold_out)]
    if paths and not any(each.negations for each in training):
        raise CtdbError("The documents left for training hold no negation cue.")
    drawn = []
    if sentences:
        texts = [patient.note for patient in patients(notes)] if notes else []
        with Matcher(open_database()) as matcher, matcher.reading() as connection:
            drawn = adaptation.draw(connection, texts, sentences, schedule.seed)

    unadapted = models.folder(UNADAPTED_PART)
    if paths:
        with models.replacing(UNADAPTED_PART) as folder:
            model = NegBert.untrained(schedule)
            model.train(training, schedule, "Learning")
            model.save(folder)
    for path, own in corpus.items():
        if held_out := [each for each in own if is_held_out(each.document, hold_out)]:
            click.echo(f"{path.name}, {len(held_out):,} held-out sentences, before adaptation:")
            for name, score in NegBert.open(unadapted).frozen().scores(held_out).items():
                click.echo(f"  {name}: {score}")
    with models.replacing(PART) as folder:
        (adaptation.adapt(drawn, schedule) if drawn else NegBert.open(unadapted)).save(folder)
    click.echo((f"Adapted on {len(drawn):,} sentences. " if drawn else "") + f"Saved in {models.folder(PART)}.")
