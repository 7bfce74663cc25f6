"""Reads stored trials."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Table, Text, cast, exists, select, text

from ctdb.errors import CtdbError
from ctdb.store import tables


def require_trials(connection: Connection) -> None:
    if not connection.scalar(select(exists(select(tables.trials.c.nct_id)))):
        raise CtdbError("The database has no trials yet. Run `ctdb load PATH`, or try `ctdb demo`.")


def find_trial(connection: Connection, nct_id: str) -> Row[Any]:
    wanted = nct_id.strip()
    query = select(tables.trials).where(tables.trials.c.nct_id.in_([wanted, wanted.upper()]))
    if trial := connection.execute(query).first():
        return trial
    raise CtdbError(f"No trial {wanted[:40]} is loaded.")


def stored_ids(connection: Connection, nct_ids: Sequence[str]) -> dict[str, str]:
    """Each identifier that is loaded, in whatever case it was typed, with its stored spelling."""
    query = text("SELECT nct_id FROM ctdb.trials WHERE nct_id = ANY (:ids)")
    loaded = set(connection.scalars(query, {"ids": [*nct_ids, *map(str.upper, nct_ids)]}))
    return {typed: id for typed in nct_ids for id in (typed.upper(), typed) if id in loaded}


def stored_trial(connection: Connection, nct_id: str) -> dict[str, Any]:
    """A trial's row, with its rows of the other public tables nested in it."""
    trial = _columns(find_trial(connection, nct_id))

    def rows(table: Table) -> list[dict[str, Any]]:
        columns = [cast(each, Text).label(each.name) if each.name == "allowed" else each for each in table.c]
        query = select(*columns).where(table.c.nct_id == trial["nct_id"]).order_by(*table.primary_key)
        return [_columns(row, but="nct_id") for row in connection.execute(query)]

    criteria = {each["id"]: {**each, "entities": [], "ranges": []} for each in rows(tables.criteria)}
    for table in (tables.entities, tables.ranges):
        for row in rows(table):
            criteria[row.pop("criterion_id")][table.name].append(row)
    listed = {
        str(table.name): rows(table)
        for table in (tables.conditions, tables.keywords, tables.interventions, tables.sites)
    }
    return {**trial, **listed, "criteria": list(criteria.values())}


def _columns(row: Row[Any], but: str = "") -> dict[str, Any]:
    """SQLAlchemy's names are of a subclass of str, which orjson refuses as keys."""
    return {str(name): value for name, value in row._mapping.items() if name != but}
