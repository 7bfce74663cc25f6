"""ctdb demo"""

import sys

import click

from ctdb import demo
from ctdb.matching.options import Options
from ctdb.matching.results import Hidden

from . import options as shared


@click.command("demo")
@click.argument("note", type=click.Choice(demo.NOTES), default=demo.NOTES[0])
def command(note: str) -> None:
    """Match a bundled note against bundled, fictional trials.

    They live in a database of their own on the embedded server, apart from yours.
    """
    from ctdb.matching.matcher import Matcher
    from ctdb.reports.matches import write_table
    from ctdb.reports.trials import write_check
    from ctdb.store.connection import Database
    from ctdb.store.loader import load

    shared.warn("Loading the fictional trials")
    database = Database.open_embedded(demo.DATABASE)
    load(database, [demo.TRIALS])
    [patient] = shared.patients([str(demo.note_path(note))])
    click.echo(patient.note.strip() + "\n")
    with Matcher(database) as matcher:
        matches = matcher.match(patient, Options(top=6))
        write_table(sys.stdout, patient, matches, Hidden())
        closest_miss = next((each for each in matches if each.verdict == "excluded"), matches[0])
        write_check(sys.stdout, matcher.check(patient, closest_miss.nct_id))
    shared.warn("\nNext: `ctdb load PATH` for real trials, then `ctdb match NOTE`. `ctdb db stop` stops the server.")
