"""The `ctdb` command. Subcommands import what they need when they run, so that `--help` is quick."""

import sys
from typing import Any

import click

from ctdb.errors import CtdbError
from ctdb.garbage import collect_rarely
from ctdb.reports.safe import printable

from ._discovery import add_commands
from .options import database_option


class Ctdb(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CtdbError as error:
            raise click.ClickException(printable(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                printable(": ".join(map(str, filter(None, [error.filename, error.strerror or error]))))
            ) from None


@click.group(cls=Ctdb, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ctdb")
@database_option
def ctdb() -> None:
    """Match patients to clinical trials, criterion by criterion.

    Start with `ctdb demo`. With no --db or CTDB_DATABASE_URL, an embedded PostgreSQL in CTDB_HOME is used.
    """


add_commands(ctdb, "ctdb.cli")


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    collect_rarely()
    ctdb()
