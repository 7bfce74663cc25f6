"""ctdb check"""

import sys

import click

from ctdb.reports.safe import json_line

from . import options as shared


@click.command("check")
@click.argument("nct_id")
@click.argument("note", required=False)
@shared.text_option
@shared.format_option("table", "json")
@shared.database_option
def command(nct_id: str, note: str | None, text: str | None, format: str) -> None:
    """Judge one trial for a patient, criterion by criterion."""
    notes = [note] if note else []
    shared.require_notes(notes, text)
    from ctdb.matching.matcher import Matcher
    from ctdb.reports.trials import write_check

    with Matcher(shared.open_database()) as matcher:
        for patient in shared.patients(notes, text):
            check = matcher.check(patient, nct_id)
            if format == "json":
                click.echo(json_line(check))
            else:
                write_check(sys.stdout, check)
