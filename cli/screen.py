"""ctdb screen"""

import sys
from functools import partial

import click

from ctdb.matching.options import Options

from . import options as shared
from ._batch import open_batch, workers_option


@click.command("screen")
@click.argument("nct_id")
@click.argument("notes", metavar="NOTE...", nargs=-1, required=True)
@click.option("--top", type=click.IntRange(1), help="Patients to show.  [default: all]")
@click.option("--hide-excluded", is_flag=True, help="Leave out patients who fail a criterion.")
@shared.format_option("table", "json", "csv", "html")
@workers_option
@shared.database_option
def command(
    nct_id: str, notes: tuple[str, ...], top: int | None, hide_excluded: bool, format: str, workers: int | None
) -> None:
    """Rank a list of patients for one trial, whatever its status.

    NOTE is as for `ctdb match`.
    """
    out = sys.stdout
    with open_batch(notes, None, workers) as batch:
        from ctdb.matching.candidates import best_first
        from ctdb.matching.matcher import Matcher
        from ctdb.reports import matches, page, sheet

        found = best_first(batch.collect(partial(Matcher.screen_for, nct_id=nct_id, criteria=format == "html")))
        shown = [each for each in found if not hide_excluded or each.matches[0].verdict == "possible"][:top]
        if format == "html":
            page.write_page(out, shown, batch.matcher.coverage(Options()), None, batch.unread)
        elif format == "table":
            matches.write_candidates(out, shown)
        else:
            if format == "csv":
                sheet.write_header(out)
            for each in shown:
                (sheet.write_screening if format == "csv" else matches.write_json)(out, each)
