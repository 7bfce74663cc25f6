"""The `ctdb` command. Subcommands import what they need when they run, so that `--help` is quick."""

import os
import sys
from typing import Any

import click

from ctdb.errors import CtdbError
from ctdb.garbage import collect_rarely
from ctdb.reports.safe import printable

from ._discovery import add_commands
from .options import database_option


def _cause(error: OSError) -> str:
    return printable(": ".join(map(str, filter(None, [error.filename, error.strerror or error]))))


class Ctdb(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CtdbError as error:
            raise click.ClickException(printable(error)) from None
        except OSError as error:
            if error.filename is None:
                raise  # It may be standard output's, which `main` has to give up.
            raise click.ClickException(_cause(error)) from None


@click.group(cls=Ctdb, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ctdb")
@database_option
def ctdb() -> None:
    """Match patients to clinical trials, criterion by criterion.

    Start with `ctdb demo`. With no --db or CTDB_DATABASE_URL, an embedded PostgreSQL in CTDB_HOME is used.
    """


add_commands(ctdb, "ctdb.cli")


def main() -> None:
    if sys.stdout is None:
        sys.exit("Error: Standard output is closed.")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    collect_rarely()
    try:
        try:
            ctdb()
        finally:
            sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would complain of what is still in the buffer.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1 if isinstance(error, BrokenPipeError) else f"Error: {_cause(error)}")
