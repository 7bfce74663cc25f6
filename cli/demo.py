"""ctdb demo"""

import sys

import click

from ctdb import demo
from ctdb.matching.options import Near, Options

from . import options as shared

_CLINIC = Near("Boston, Massachusetts", 42.36, -71.06, within_km=None)


@click.command("demo")
@click.argument("note", type=click.Choice(demo.NOTES), required=False)
@shared.format_option("table", "html")
def command(note: str | None, format: str) -> None:
    """Match a bundled note against bundled, fictional trials.

    They live in a database of their own on the embedded server, apart from yours. With no note named, the HTML report
    takes them all.
    """
    from ctdb.matching.matcher import Matcher
    from ctdb.reports.matches import write_table
    from ctdb.reports.page import write_page
    from ctdb.reports.trials import write_check
    from ctdb.store.connection import Database
    from ctdb.store.loader import load

    shared.warn("Loading the fictional trials")
    database = Database.open_embedded(demo.DATABASE)
    load(database, [demo.TRIALS])
    patients = shared.patients([str(demo.note_path(name)) for name in ([note] if note else demo.NOTES)])
    with Matcher(database) as matcher:
        if format == "html":
            options = Options(top=5, near=_CLINIC)
            screenings = [matcher.screen(patient, options, criteria=True) for patient in patients]
            write_page(sys.stdout, screenings, matcher.coverage(options), options)
            return
        patient = next(patients)
        click.echo(patient.note.strip() + "\n")
        screening = matcher.screen(patient, Options(top=6))
        write_table(sys.stdout, screening)
        closest_miss = next((each for each in screening.matches if each.verdict == "excluded"), screening.matches[0])
        write_check(sys.stdout, matcher.check(patient, closest_miss.nct_id))
    shared.warn(
        "\n`ctdb demo --format html > report.html` writes the report to hand over.\n"
        "Next: `ctdb load PATH` for real trials, then `ctdb match NOTE`. `ctdb db stop` stops the server."
    )
