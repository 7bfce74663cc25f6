from pathlib import Path

import click

import ctdb
from ctdb import settings

from . import commands, loading, queries
from .corpus import Corpus

PARTS = ("load", "queries", "commands", "lists")
EXISTING = click.Path(exists=True, path_type=Path)


@click.command()
@click.option("--small", type=EXISTING, required=True, help="Trials, in anything that `ctdb load` reads.")
@click.option("--large", type=EXISTING, help="A larger corpus, to show how times grow.")
@click.option("--more", type=EXISTING, required=True, help="1,000 other trials, in API v2 JSON Lines.")
@click.option("--notes", type=EXISTING, required=True, help="Notes, in anything that `ctdb match` reads.")
@click.option(
    "--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS, help="The rest need a load first."
)
def main(small: Path, large: Path | None, more: Path, notes: Path, parts: tuple[str, ...]) -> None:
    """Time ctdb beside its peers, and print Markdown.

    It makes databases of its own on the embedded server of CTDB_HOME. Give it an idle machine.
    """
    corpora = [Corpus(name, path) for name, path in (("small", small), ("large", large)) if path]
    texts = [patient.note for patient in ctdb.read_patients(notes)]
    work = settings.home() / "speed"
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    if "load" in parts:
        loading.measure(corpora, more, work)
    if "queries" in parts:
        queries.measure(corpora, texts, work)
    if "commands" in parts:
        commands.measure(corpora, texts, work)
    if "lists" in parts:
        commands.measure_lists(corpora[0], texts, work)


if __name__ == "__main__":
    main()
