"""ctdb train ner"""

from pathlib import Path

import click

from ctdb.errors import CtdbError
from ctdb.neural import models

from .._neural import hold_out_option, training_options
from ..options import warn


@click.command("ner")
@click.argument("paths", metavar="[BRAT...]", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--ready", metavar="MODEL", help="Train nothing: use this token classifier, by hub name or folder.")
@hold_out_option
@training_options(models.ENCODER, epochs=4, rate=3e-4)
def command(paths: tuple[Path, ...], ready: str | None, hold_out: int, schedule: models.Schedule) -> None:
    """Train the entity classifier on brat files, such as those of LCT or Chia.

    `ctdb load --extractor ner` then adds its mentions to the dictionary's.
    """
    from ctdb.neural import brat, ner
    from ctdb.neural.labels import is_held_out

    if bool(paths) == bool(ready):
        raise click.UsageError("Give either BRAT (folders of .txt and .ann files) or --ready.")
    if ready:
        click.echo(f"Saved in {models.folder(ner.PART)}. Types used: {', '.join(ner.adopt(ready))}.")
        return
    files = brat.annotation_files(paths)
    if not files:
        raise CtdbError("No .ann file was found. Give folders of brat's .txt and .ann files, unpacked.")
    documents = []
    for file in files:
        try:
            documents.append(brat.read_document(file))
        except CtdbError as error:
            warn(f"Skipped {error}")
    ner.train([each for each in documents if not is_held_out(each.name, hold_out)], schedule)
    click.echo(f"Saved in {models.folder(ner.PART)}.")
    if held_out := [each for each in documents if is_held_out(each.name, hold_out)]:
        click.echo(f"Entities in {len(held_out):,} held-out documents: {ner.score(ner.trained(), held_out)}")
    if len(documents) < len(files):
        raise click.exceptions.Exit(1)
