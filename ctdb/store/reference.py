"""Copies the shipped vocabulary and variables into the database."""

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.postgresql import insert

from ctdb.language import vocabulary
from ctdb.language.facts import Interval
from ctdb.language.quantities import VARIABLES
from ctdb.store import tables
from ctdb.store.connection import driver
from ctdb.store.numbers import number_literal
from ctdb.store.schema import record_version
from ctdb.store.search_tables import versions
from ctdb.store.versions import reader_version
from ctdb.store.writer import copy


def refresh_reference(connection: Connection) -> None:
    """Concepts and variables that are no longer shipped stay, since stored trials may name them."""
    if connection.scalar(select(versions.c.digest).where(versions.c.part == "vocabulary")) == reader_version():
        return
    _refresh_concepts(connection)
    _refresh_variables(connection)
    record_version(driver(connection), "vocabulary", reader_version())


def _refresh_concepts(connection: Connection) -> None:
    shipped = list(vocabulary.concepts())
    stored = {row[0]: tuple(row) for row in connection.execute(select(tables.concepts))}
    rows = [(each.id, each.name, each.category) for each in shipped]
    raw = driver(connection)
    copy(raw, tables.concepts, (row for row in rows if row[0] not in stored))
    raw.cursor().executemany(
        "UPDATE ctdb.concepts SET name = %s, category = %s WHERE concept_id = %s",
        [(*row[1:], row[0]) for row in rows if stored.get(row[0], row) != row],
    )
    connection.execute(delete(tables.concept_names))
    names = {(name.lower(), each.id) for each in shipped for name in (each.name, *vocabulary.synonyms(each.id))}
    copy(raw, tables.concept_names, sorted(names))
    connection.execute(delete(tables.concept_parents))
    copy(raw, tables.concept_parents, ((each.id, parent) for each in shipped for parent in each.parents))


def _refresh_variables(connection: Connection) -> None:
    rows = [
        (each.name, each.label, each.unit or None, each.loinc, *_bounds(each.uln), *_bounds(each.lln))
        for each in VARIABLES.values()
    ]
    statement = insert(tables.variables).values(rows)
    connection.execute(statement.on_conflict_do_update(index_elements=["variable"], set_=dict(statement.excluded)))


def _bounds(usual: Interval | None) -> tuple[str | None, str | None]:
    return (number_literal(usual.low), number_literal(usual.high)) if usual else (None, None)
