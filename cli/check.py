"""ctdb check"""

import sys
from dataclasses import replace
from functools import partial
from typing import Any

import click

from ctdb.reports.safe import json_line, printable

from . import _search
from . import options as shared
from ._batch import open_batch


@click.command("check")
@click.argument("nct_id")
@click.argument("note", required=False)
@shared.text_option
@shared.format_option("table", "json")
@shared.correction_options
@_search.search_options
@shared.database_option
def command(nct_id: str, note: str | None, text: str | None, format: str, **choices: Any) -> None:
    """Judge one trial for a patient, criterion by criterion, whatever its status.

    Given the options of a `ctdb match`, it also says which of them hid the trial, or where it ranked.
    """
    options = _search.parse(**choices)
    with open_batch([note] if note else [], text, None) as batch:
        from ctdb.matching.matcher import Matcher
        from ctdb.reports.trials import write_check

        options = _search.with_loaded_trials(batch.matcher, options)
        for patient, check in batch.run(partial(Matcher.check, nct_id=nct_id, options=options)):
            if format == "json":
                click.echo(json_line(replace(check, patient=printable(patient.id))))
            else:
                write_check(sys.stdout, check, options)
