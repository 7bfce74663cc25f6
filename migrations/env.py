"""Runs the migrations, then installs the SQL functions, in one transaction."""

from alembic import context
from alembic.util import CommandError

from ctdb.errors import CtdbError
from ctdb.store.connection import Database, explained
from ctdb.store.schema import MIGRATION_OPTIONS, install_functions, prepare
from ctdb.store.sync_tables import metadata


def migrate(database: Database) -> None:
    with explained(), database.engine.begin() as connection:
        prepare(connection)
        context.configure(connection=connection, target_metadata=metadata, **MIGRATION_OPTIONS)
        context.run_migrations()
        install_functions(connection)


if given := context.config.attributes.get("database"):
    migrate(given)
else:
    try:
        migrate(Database.open())
    except CtdbError as error:
        raise CommandError(str(error)) from None
