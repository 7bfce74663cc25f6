"""ctdb match"""

import sys
from typing import Any

import click

from ctdb.errors import CtdbError
from ctdb.matching.options import MOST_RESULTS, RUNS, Options, parse_statuses

from . import options as shared


def _statuses(_context: click.Context, _parameter: click.Parameter, words: str) -> tuple[str, ...] | None:
    try:
        return parse_statuses(words)
    except CtdbError as error:
        raise click.BadParameter(str(error)) from None


@click.command("match")
@click.argument("notes", metavar="[NOTE]...", nargs=-1)
@shared.text_option
@click.option("--run", type=click.Choice(RUNS), default="default", show_default=True, help="The ranking method.")
@click.option("--top", type=click.IntRange(1, MOST_RESULTS), default=10, show_default=True, help="Trials a patient.")
@click.option(
    "--status",
    "statuses",
    metavar="open|any|A,B",
    default="open",
    show_default=True,
    callback=_statuses,
    help="Recruitment statuses to take.",
)
@click.option("--hide-excluded", is_flag=True, help="Leave out trials with a criterion that the patient fails.")
@click.option("--any-age-sex", "any_age_and_sex", is_flag=True, help="Also show trials for another age or sex.")
@shared.exclusion_depth_option
@shared.format_option("table", "json", "csv", "trec")
@shared.database_option
def command(notes: tuple[str, ...], text: str | None, format: str, **choices: Any) -> None:
    """Rank trials for each patient.

    NOTE is a note, a TREC topic file, a BEIR query file, a folder of those, or - for standard input.
    """
    shared.require_notes(notes, text)
    from ctdb.matching.matcher import Matcher
    from ctdb.reports import matches

    options, out = Options(**choices), sys.stdout
    with Matcher(shared.open_database()) as matcher:
        if format == "csv":
            matches.write_csv_header(out)
        for patient in shared.patients(notes, text):
            if format == "trec":
                matches.write_trec(out, patient, matcher.rank(patient, options), options.run)
            elif format == "table":
                matches.write_table(out, patient, matcher.match(patient, options), matcher.hidden(patient, options))
            else:
                write = matches.write_json if format == "json" else matches.write_csv_rows
                write(out, patient, matcher.match(patient, options))
