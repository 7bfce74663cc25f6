"""ctdb demo"""

import sys

import click

from ctdb import demo
from ctdb.matching.options import Near, Options

from . import options as shared

_OPTIONS = Options(top=5, near=Near("Boston, Massachusetts", 42.36, -71.06))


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
            screenings = [matcher.screen(patient, _OPTIONS, criteria=True) for patient in patients]
            write_page(sys.stdout, screenings, matcher.coverage(_OPTIONS), _OPTIONS)
            return
        patient = next(patients)
        _step(f"cat {patient.id}")
        click.echo(patient.note.strip() + "\n")
        _step(f"ctdb match {patient.id} --near Boston --top {_OPTIONS.top}")
        screening = matcher.screen(patient, _OPTIONS)
        write_table(sys.stdout, screening, _OPTIONS.near)
        closest_miss = next((each for each in screening.matches if each.verdict == "excluded"), screening.matches[0])
        _step(f"ctdb check {closest_miss.nct_id} {patient.id}")
        write_check(sys.stdout, matcher.check(patient, closest_miss.nct_id))
    shared.warn(
        f"Another patient: `ctdb demo NAME`, with one of {', '.join(demo.NOTES)}.\n"
        "The report to hand over: `ctdb demo --format html > report.html`.\n"
        "Real trials: `ctdb sync` or `ctdb load PATH`, then `ctdb match NOTE`. `ctdb db stop` stops the server."
    )


def _step(command: str) -> None:
    """What the user would type for the same output."""
    click.secho(f"$ {command}", fg="cyan", bold=True)
