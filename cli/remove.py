"""ctdb remove"""

import sys
from collections.abc import Sequence

import click

from ._changes import statuses_option
from .options import database_option, open_database, warn


@click.command("remove")
@click.argument("nct_ids", metavar="[NCT_ID]...", nargs=-1)
@statuses_option("Remove every trial with one of these statuses.")
@click.option("--all", "everything", is_flag=True, help="Remove every trial, and forget what `ctdb sync` follows.")
@click.option("--dry-run", is_flag=True, help="List the trials, and remove nothing.")
@click.option("--yes", is_flag=True, help="Do not ask before --status or --all.")
@database_option
def command(
    nct_ids: tuple[str, ...], statuses: tuple[str, ...] | None, everything: bool, dry_run: bool, yes: bool
) -> None:
    """Remove trials, by identifier or by status."""
    if [bool(nct_ids), statuses != (), everything].count(True) != 1:
        raise click.UsageError("Give one of NCT_ID, --status and --all.")
    from ctdb.store.removal import remove

    def approve(found: Sequence[str]) -> bool:
        if dry_run:
            click.echo("\n".join(found))
            return False
        if nct_ids or yes:
            return True
        if not sys.stdin.isatty():
            raise click.UsageError(f"This would remove {_trials(len(found))}. Add --yes to do so.")
        return click.confirm(f"Remove {_trials(len(found))}?", abort=True, err=True)

    removed = remove(open_database(), nct_ids, None if everything else statuses, approve, warn)
    if not dry_run:
        click.echo(f"Removed {_trials(removed)}.")


def _trials(count: int) -> str:
    return "1 trial" if count == 1 else f"{count:,} trials"
