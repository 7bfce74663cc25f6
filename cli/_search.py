"""The options that say what a match searches. `ctdb check` takes them too, to say why its trial is missing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ctdb.errors import CtdbError
from ctdb.matching.options import MOST_RESULTS, RUNS, WITHIN_KM, Options, parse_statuses
from ctdb.reports.safe import printable

from . import options as shared

if TYPE_CHECKING:
    from ctdb.matching.matcher import Matcher

_NAMED_IN_A_WARNING = 5
_OPTIONS = (
    click.option("--run", type=click.Choice(RUNS), default="default", show_default=True, help="The ranking method."),
    click.option(
        "--top", type=click.IntRange(1, MOST_RESULTS), default=10, show_default=True, help="Trials a patient."
    ),
    click.option("--status", metavar="open|any|A,B", default="open", show_default=True, help="Recruitment statuses."),
    click.option("--phase", metavar="A,B", multiple=True, help="early-1, 1, 2, 3, 4 or na. 2 takes phase 2/3 too."),
    click.option(
        "--study-type", metavar="A,B", multiple=True, help="interventional, observational or expanded-access."
    ),
    click.option("--country", metavar="A,B", multiple=True, help="Trials with an open site there: a name or ISO code."),
    click.option("--near", metavar="PLACE", help="Trials with an open site near 'Boston, MA' or 42.36,-71.06."),
    click.option("--within", metavar="DISTANCE", help=f"How near: 50km, 30mi or any.  [default: {WITHIN_KM}km]"),
    click.option(
        "--trial", metavar="A,B|FILE", multiple=True, help="Only these trials: identifiers, or a file of them."
    ),
    click.option("--hide-excluded", is_flag=True, help="Leave out trials with a criterion that the patient fails."),
    click.option("--any-age-sex", "any_age_and_sex", is_flag=True, help="Also show trials for another age or sex."),
    shared.exclusion_depth_option,
)


def search_options(command: shared.Command) -> shared.Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def parse(
    status: str,
    phase: Sequence[str],
    study_type: Sequence[str],
    country: Sequence[str],
    near: str | None,
    within: str | None,
    trial: Sequence[str],
    **plain: Any,
) -> Options:
    from ctdb.matching import filters

    if within is not None and near is None:
        raise click.UsageError("--within needs --near.")
    return Options(
        statuses=_parsed("--status", parse_statuses, status),
        phases=_parsed("--phase", filters.parse_phases, phase) if phase else (),
        study_types=_parsed("--study-type", filters.parse_study_types, study_type) if study_type else (),
        countries=_parsed("--country", filters.parse_countries, country),
        near=None if near is None else _parsed("--near or --within", filters.parse_near, near, within),
        nct_ids=_parsed("--trial", _identifiers, trial) if trial else (),
        **plain,
    )


def _parsed(option: str, parser: Callable[..., shared.Result], *words: object) -> shared.Result:
    try:
        return parser(*words)
    except CtdbError as error:
        raise click.BadParameter(printable(error), param_hint=option) from None


def _identifiers(values: Sequence[str]) -> tuple[str, ...]:
    # Path.is_file would raise for a list too long to be a file's name.
    try:
        texts = [Path(each).read_text(encoding="utf-8-sig") if isfile(each) else each for each in values]  # noqa: PTH113
    except UnicodeDecodeError:
        raise CtdbError("the file is not UTF-8 text; save it as text or CSV, with the UTF-8 encoding.") from None
    if found := tuple(dict.fromkeys(re.findall(r"[^\s,;\"\0]+", " ".join(texts)))):
        return found
    raise CtdbError("no identifier is given.")


def with_loaded_trials(matcher: "Matcher", options: Options) -> Options:
    """Spells the named trials as the database does, and warns of those that it lacks."""
    from ctdb.store.lookup import stored_ids

    if not options.nct_ids:
        return options
    with matcher.reading() as connection:
        loaded = stored_ids(connection, options.nct_ids)
    if missing := [each[:40] for each in options.nct_ids if each not in loaded]:
        more = len(missing) - _NAMED_IN_A_WARNING
        names = ", ".join(missing[:_NAMED_IN_A_WARNING]) + (f" and {more:,} more" if more > 0 else "")
        if not loaded:
            raise CtdbError(f"--trial names no loaded trial, and no file: {names}.")
        shared.warn(f"Warning: --trial: not loaded: {names}.")
    return replace(options, nct_ids=tuple(dict.fromkeys(loaded.values())))
