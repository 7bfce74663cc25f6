"""ctdb db"""

import os
from typing import TYPE_CHECKING

import click

from . import _reader
from . import options as shared

if TYPE_CHECKING:
    from ctdb.store.server import EmbeddedServer


def _embedded() -> "EmbeddedServer":
    from ctdb import settings
    from ctdb.store.server import EmbeddedServer

    return EmbeddedServer(settings.home())


def _is_external() -> bool:
    return bool(shared.given_url() or os.environ.get("CTDB_DATABASE_URL"))


@click.group("db")
@shared.database_option
def command() -> None:
    """Start, stop, inspect and upgrade the database."""


command.add_command(_reader.command)


@command.command()
def start() -> None:
    """Start the embedded server, and print its URL."""
    from ctdb.store.connection import Database
    from ctdb.store.schema import ensure_current

    database = Database.open_embedded("ctdb")
    ensure_current(database)
    if _is_external():
        shared.warn("Other commands use the server that you named, not this one.")
    click.echo(database.url)


@command.command()
def stop() -> None:
    """Stop the embedded server."""
    click.echo("Stopped." if _embedded().stop() else "The embedded server was not running.")


@command.command()
@shared.database_option
def status() -> None:
    """Show where the database is, and what it holds."""
    from ctdb.store.status import describe

    if not _is_external() and not _embedded().is_running():
        click.echo("The embedded server is stopped. The next command that needs it starts it.")
        return
    for label, value in describe(shared.open_database()).items():
        click.echo(f"{label}: {value}")


@command.command()
@shared.database_option
def upgrade() -> None:
    """Create the schema, or bring it up to date."""
    from ctdb.store import schema

    schema.upgrade(shared.open_database())
    click.echo(f"The schema is current, at revision {schema.REVISION}.")
