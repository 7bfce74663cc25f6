"""ctdb embed"""

import click

from ctdb.neural import models

from ._neural import shown_progress
from .options import database_option, open_database


@click.command("embed")
@click.option("--model", metavar="MODEL", help=f"Hub name or folder. [default: the one in use, or {models.ENCODER}]")
@click.option("--pooling", type=click.Choice(["mean", "cls"]), help="As the model was trained. [default: mean]")
@click.option("--afresh", is_flag=True, help="Embed every trial again, as a change of model needs.")
@click.option("--remove", is_flag=True, help="Delete the embeddings, so that matching no longer uses them.")
@database_option
def command(model: str | None, pooling: str | None, afresh: bool, remove: bool) -> None:
    """Embed the new and changed trials, for `--run dense` and the default run.

    It can be stopped at any time, and goes on where it stopped.
    """
    from ctdb.neural import embeddings

    if remove:
        if model or pooling or afresh:
            raise click.UsageError("--remove takes no other option.")
        embeddings.remove(open_database())
        click.echo("The embeddings are removed.")
        return
    models.require_extra()
    with shown_progress() as progress:
        count, used = embeddings.embed(open_database(), model, pooling, afresh, progress)
    click.echo(f"Embedded {count:,} with {used.name}.")
