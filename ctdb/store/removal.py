"""Removes trials, and their part of the search index."""

from collections.abc import Callable, Sequence

from sqlalchemy import ARRAY, ColumnElement, Text, any_, delete, func, literal, select, true

from ctdb.errors import CtdbError
from ctdb.store import upkeep
from ctdb.store.connection import Database, driver
from ctdb.store.sync_tables import sync_marks, sync_retries
from ctdb.store.tables import trials
from ctdb.store.writer import write

_BATCH_TRIALS = 2_000


def remove(
    database: Database,
    nct_ids: Sequence[str] = (),
    statuses: Sequence[str] | None = (),
    approve: Callable[[Sequence[str]], bool] = lambda _: True,
    on_wait: Callable[[str], None] = lambda _: None,
) -> int:
    """Removes the named trials and those with one of `statuses` (None: any), if `approve` agrees. Returns how many."""
    named = {nct_id.strip().upper() for nct_id in nct_ids}
    chosen: ColumnElement[bool] = trials.c.nct_id == any_(literal(sorted(named), ARRAY(Text)))
    if statuses != ():
        chosen |= true() if statuses is None else func.coalesce(trials.c.overall_status, "").in_(statuses)
    with upkeep.sole_writer(database, on_wait) as connection:
        with connection.begin():
            found = list(connection.scalars(select(trials.c.nct_id).where(chosen).order_by(trials.c.nct_id)))
        if unknown := sorted(named.difference(found)):
            more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
            raise CtdbError(f"Nothing was removed, because these are not loaded: {', '.join(unknown[:5])}{more}.")
        if not found or not approve(found):
            return 0
        if statuses is None:
            # With its marks, the next sync would fetch only the latest changes.
            with connection.begin():
                connection.execute(delete(sync_marks))
                connection.execute(delete(sync_retries))
        for start in range(0, len(found), _BATCH_TRIALS):
            with connection.begin():
                write(driver(connection), [], found[start : start + _BATCH_TRIALS])
        upkeep.finish(connection, len(found))
    return len(found)
