"""Options and arguments that several commands share."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ctdb.errors import CtdbError
from ctdb.matching.options import EXCLUSION_DEPTH, MOST_RESULTS
from ctdb.reports.safe import printable

if TYPE_CHECKING:
    from ctdb.matching.judgments import Qrels
    from ctdb.patient import Patient
    from ctdb.store.connection import Database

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
    from ctdb.language.notes import read_note
    from ctdb.patients import Unreadable, read_patients

    if text is not None:
        if not text.strip():
            raise click.UsageError("--text is empty.")
        yield read_note("text", text)
        return
    failed = False
    for found in read_patients(notes):
        if isinstance(found, Unreadable):
            warn(f"Error: {found.origin}: {found.cause}")
            failed = True
        else:
            yield found
    if failed:
        raise click.exceptions.Exit(1)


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
