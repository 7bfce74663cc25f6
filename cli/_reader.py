"""ctdb db reader"""

import json

import click

from . import options as shared


@click.command("reader")
@click.option("--user", metavar="NAME", default="ctdb_reader", show_default=True, help="The login's name.")
@click.option(
    "--port", type=click.IntRange(1024, 65535), help="The embedded server's port. [default: the first free from 15432]"
)
@click.option("--new-password", is_flag=True, help="Replace the password of a login that exists.")
@click.option("--remove", is_flag=True, help="Drop the login. The embedded server's port closes with the last one.")
@shared.format_option("table", "json")
@shared.database_option
def command(user: str, port: int | None, new_password: bool, remove: bool, format: str) -> None:
    """Make a read-only login for BI tools, and print how to connect.

    The password is shown once. The embedded server restarts, and from then on also listens on 127.0.0.1.
    """
    if remove and (port or new_password):
        raise click.UsageError("--remove goes with neither --port nor --new-password.")
    from ctdb.store.reader import make_reader, remove_reader

    if remove:
        click.echo(f"Removed {user}." if remove_reader(shared.open_database(), user) else f"There is no login {user}.")
        return
    login = make_reader(shared.open_database(), user, port=port, new_password=new_password)
    details = {name: getattr(login, name) for name in ("host", "port", "database", "user", "password")}
    lines = (f"{name.capitalize()}: {value}" for name, value in details.items() if value is not None)
    click.echo(json.dumps(details) if format == "json" else "\n".join(lines))
    shared.warn(
        "Keep the password: ctdb does not store it."
        if login.password
        else "The login exists, and keeps its password. --new-password replaces that."
    )
    if login.caveats:
        shared.warn(f"It cannot change trials, but this server lets every role {' and '.join(login.caveats)}.")
