"""Options of the commands that change trials."""

from collections.abc import Callable

import click

from ctdb.errors import CtdbError
from ctdb.matching.options import OPEN_STATUSES, STATUSES, parse_statuses

from .options import Command

workers_option = click.option(
    "--workers", type=click.IntRange(1, 256), help="Processes that read trials. [default: one a core]"
)


def _statuses(_context: click.Context, _parameter: click.Parameter, words: str | None) -> tuple[str, ...] | None:
    if words is None:
        return ()
    if words.strip().lower() == "closed":
        return tuple(status for status in STATUSES if status not in OPEN_STATUSES)
    try:
        return parse_statuses(words)
    except CtdbError as error:
        raise click.BadParameter(str(error)) from None


def statuses_option(help: str) -> Callable[[Command], Command]:
    """Gives () when it is left out, and None for any."""
    return click.option("--status", "statuses", metavar="open|closed|any|A,B", callback=_statuses, help=help)
