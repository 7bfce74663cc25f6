"""Options and arguments that several commands share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ctdb.errors import CtdbError
from ctdb.matching.options import EXCLUSION_DEPTH, MOST_RESULTS
from ctdb.reports.safe import printable

if TYPE_CHECKING:
    from ctdb.matching.judgments import Qrels
    from ctdb.patient import Patient
    from ctdb.patients import Record, Unreadable
    from ctdb.store.connection import Database

Result = TypeVar("Result")
Command = TypeVar("Command", bound=Callable[..., Any])


def _remember_url(context: click.Context, _parameter: click.Parameter, url: str | None) -> None:
    if url:
        context.meta["ctdb.url"] = url


# Taken before the subcommand or after it.
database_option = click.option(
    "--db", metavar="URL", expose_value=False, callback=_remember_url, help="PostgreSQL URL. [env: CTDB_DATABASE_URL]"
)
text_option = click.option("--text", metavar="NOTE", help="The note itself, in place of a file.")
exclusion_depth_option = click.option(
    "--exclusion-depth",
    type=click.IntRange(0, MOST_RESULTS),
    default=EXCLUSION_DEPTH,
    show_default=True,
    help="For ittc3 to ittc5: how many of the best hits on exclusion criteria to remove.",
)


_CORRECTIONS = "ctdb.corrections"
_CORRECTION_OPTIONS = (
    (("--patient", "patient_ids"), "ID", "Take only this patient of a list or folder."),
    (("--age",), "AGE", "Override the note's age: 58, '18 months' or unknown."),
    (("--sex",), "SEX", "Override the note's sex: female, male or unknown."),
    (("--present",), "FINDING", "A condition, drug or procedure that the patient has now."),
    (("--past",), "FINDING", "One that the patient had, and has no longer."),
    (("--absent",), "FINDING", "One that the patient does not have."),
    (("--lab", "labs"), "NAME=VALUE", "A lab value or score: 'creatinine=1.4 mg/dL', ecog=1."),
)


def _remember_correction(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value not in (None, ()):
        context.meta.setdefault(_CORRECTIONS, {})[parameter.name] = value


def correction_options(command: Command) -> Command:
    """`patients` and `records` apply these, so the command takes no parameter for them."""
    for names, metavar, help in reversed(_CORRECTION_OPTIONS):
        repeats = names[0] not in ("--age", "--sex")
        command = click.option(
            *names,
            metavar=metavar,
            multiple=repeats,
            expose_value=False,
            callback=_remember_correction,
            help=f"{help} Repeatable." if repeats else help,
        )(command)
    return command


def format_option(*formats: str) -> Callable[[Command], Command]:
    return click.option(
        "--format", type=click.Choice(formats, case_sensitive=False), default=formats[0], show_default=True
    )


def given_url() -> str | None:
    url: str | None = click.get_current_context().meta.get("ctdb.url")
    return url


def open_database() -> "Database":
    from ctdb.store.connection import Database

    return Database.open(given_url())


def warn(message: str) -> None:
    click.echo(printable(message), err=True)


def require_notes(notes: Sequence[str], text: str | None) -> None:
    if bool(notes) == (text is not None):
        raise click.UsageError("Give either NOTE (a file, a folder or -) or --text.")


def patients(notes: Sequence[str], text: str | None = None) -> Iterator["Patient"]:
    """Reports each note that cannot be read, and exits with 1 after the others."""
    from ctdb.patients import to_patient

    return reported(map(to_patient, records(notes, text)))


def records(notes: Sequence[str], text: str | None = None) -> Iterator["Record | Unreadable"]:
    """Patients not yet read, each with the user's corrections. `ctdb.patients.to_patient` reads one, in any process."""
    from ctdb.patients import Corrections, Record, read_records

    if text is not None and not text.strip():
        raise click.UsageError("--text is empty.")
    context = click.get_current_context(silent=True)
    given = dict(context.meta.get(_CORRECTIONS, {})) if context else {}
    found = read_records(notes) if text is None else iter([Record("text", "--text", text)])
    if ids := given.pop("patient_ids", None):
        found = _chosen(found, ids)
    if not given:
        return found
    try:
        corrections = Corrections.parse(**given)
    except CtdbError as error:
        raise click.UsageError(str(error)) from None
    # One patient's creatinine, given to a whole list, would rule the others out of trials.
    few = list(islice(found, 2))
    if len(few) > 1:
        raise click.UsageError(
            "A correction describes one patient. Choose one with --patient, or use a list's columns."
        )
    return (replace(each, corrections=corrections) if isinstance(each, Record) else each for each in few)


def _chosen(found: Iterable["Record | Unreadable"], ids: Sequence[str]) -> Iterator["Record | Unreadable"]:
    """What could not be read matters only if a chosen patient may be in it."""
    from ctdb.patients import Record, Unreadable

    missing, faults = dict.fromkeys(ids), []
    for each in found:
        if not isinstance(each, Record):
            faults.append(each)
        elif each.id in ids:
            missing.pop(each.id, None)
            yield each
    if missing:
        for fault in faults:
            warn(f"Error: {fault}")
        yield from (Unreadable(f"--patient {id}", "no patient has this identifier") for id in missing)


def reported(results: Iterable["Result | Unreadable"]) -> Iterator[Result]:
    """Prints what could not be read and a patient's warnings, passes the rest on, and exits with 1 after a failure."""
    from ctdb.patient import Patient
    from ctdb.patients import Unreadable

    failed = False
    for found in results:
        if isinstance(found, Unreadable):
            warn(f"Error: {found}")
            failed = True
            continue
        if isinstance(found, Patient):
            warn_about(found)
        yield found
    if failed:
        raise click.exceptions.Exit(1)


def warn_about(patient: "Patient") -> None:
    for warning in patient.warnings:
        warn(f"Warning: {patient.id}: {warning}")


def judged_topics(topics: str, qrels: Path) -> tuple[list["Patient"], "Qrels"]:
    """The topics that have judgments, and those judgments."""
    from ctdb.matching.judgments import read_qrels

    judged = read_qrels(qrels)
    found = {each.id: each for each in patients([topics]) if each.id in judged}
    if not found:
        raise CtdbError(f"No topic of {topics} has a judgment in {qrels}.")
    if missing := len(judged) - len(found):
        warn(f"{missing} judged topics are not in {topics}, and are left out.")
    return list(found.values()), {topic: judged[topic] for topic in found}
