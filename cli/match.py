"""ctdb match"""

import sys
from functools import partial
from typing import Any

import click

from . import _search
from . import options as shared
from ._batch import open_batch, workers_option


@click.command("match")
@click.argument("notes", metavar="[NOTE]...", nargs=-1)
@shared.text_option
@shared.format_option("table", "json", "csv", "trec", "html")
@_search.search_options
@shared.correction_options
@workers_option
@shared.database_option
def command(notes: tuple[str, ...], text: str | None, format: str, workers: int | None, **choices: Any) -> None:
    """Rank trials for each patient.

    NOTE is a note, a list (CSV, TSV, xlsx, JSON Lines), a FHIR bundle, a TREC topic file, a folder of those, or - for
    standard input.
    """
    options, out = _search.parse(**choices), sys.stdout
    with open_batch(notes, text, workers) as batch:
        from ctdb.matching.matcher import Matcher
        from ctdb.reports import matches, sheet, wording

        options = _search.with_loaded_trials(batch.matcher, options)
        coverage = batch.matcher.coverage(options)
        if options.near:
            shared.warn(f"{wording.searched(options)}. {wording.unplaced(coverage)}".strip())
        screen = partial(Matcher.screen, options=options, hidden=format in ("table", "html"), criteria=format == "html")
        if format == "trec":
            for patient, hits in batch.run(partial(Matcher.rank, options=options)):
                matches.write_trec(out, patient, hits, options.run)
        elif format == "html":
            from ctdb.reports.page import write_page

            write_page(out, batch.collect(screen), coverage, options, batch.unread)
        elif format == "table":
            shared.warn(wording.data_age(coverage))
            for _, screening in batch.run(screen):
                matches.write_table(out, screening, options.near)
        else:
            if format == "csv":
                sheet.write_header(out)
            for _, screening in batch.run(screen):
                (sheet.write_screening if format == "csv" else matches.write_json)(out, screening)
