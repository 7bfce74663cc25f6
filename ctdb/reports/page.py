"""The report as one HTML page that loads nothing and runs no script."""

from collections.abc import Sequence
from datetime import date
from typing import TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ctdb.matching.options import Options
from ctdb.matching.results import Coverage, Screening
from ctdb.reports import marking, wording
from ctdb.reports.facts import describe_person
from ctdb.reports.safe import printable


def write_page(
    out: TextIO,
    screenings: Sequence[Screening],
    coverage: Coverage,
    options: Options | None,
    unread: Sequence[object] = (),
) -> None:
    """With no `options`, the patients are ranked for one trial. `unread` says who was not screened, and why."""
    environment = Environment(
        loader=PackageLoader("ctdb.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    page = environment.get_template("page.html").generate(
        screenings=screenings,
        coverage=coverage,
        options=options,
        near=options and options.near,
        unread=unread,
        today=date.today(),
        say=wording,
        person=describe_person,
        pieces=marking.pieces,
    )
    out.writelines(page)
