"""ctdb facts"""

import sys

import click

from . import options as shared


@click.command("facts")
@click.argument("notes", metavar="[NOTE]...", nargs=-1)
@shared.text_option
@shared.correction_options
@shared.format_option("table", "json")
@shared.database_option
def command(notes: tuple[str, ...], text: str | None, format: str) -> None:
    """Show what was read from a note. Needs no database."""
    shared.require_notes(notes, text)
    from ctdb.reports import facts

    write = facts.write_json if format == "json" else facts.write_table
    for patient in shared.patients(notes, text):
        write(sys.stdout, patient)
