"""Which of the registry's trials a database follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self
from urllib.parse import parse_qs, urlencode

from sqlalchemy import Connection, delete, select

from ctdb.errors import CtdbError
from ctdb.store.sync_tables import sync_marks, sync_retries

STORED = "stored"
_CONDITION, _STATUSES = "query.cond", "filter.overallStatus"


@dataclass(frozen=True, slots=True)
class Selection:
    """With neither part, every trial."""

    condition: str = ""
    statuses: Sequence[str] = ()

    @classmethod
    def of_key(cls, key: str) -> Self:
        query = parse_qs(key)
        return cls(query.get(_CONDITION, [""])[0], tuple(query[_STATUSES][0].split("|")) if _STATUSES in query else ())

    @property
    def query(self) -> dict[str, str]:
        statuses = "|".join(sorted(set(filter(None, self.statuses))))
        parts = {_CONDITION: " ".join(self.condition.split()), _STATUSES: statuses}
        return {name: value for name, value in parts.items() if value}

    @property
    def key(self) -> str:
        return urlencode(self.query)

    def __str__(self) -> str:
        statuses = self.query.get(_STATUSES, "").lower().replace("|", ",")
        return (self.condition or "all trials") + (f" ({statuses})" if statuses else "")


def followed(connection: Connection) -> dict[Selection, date | None]:
    """Each with the day that it is complete through: None until its first pass ends."""
    rows = connection.execute(select(sync_marks).where(sync_marks.c.selection != STORED).order_by("selection"))
    return {Selection.of_key(row.selection): row.complete_through for row in rows}


def forget(connection: Connection, selections: Sequence[Selection]) -> None:
    """Their trials stay."""
    for selection in selections:
        if not connection.execute(delete(sync_marks).filter_by(selection=selection.key)).rowcount:
            raise CtdbError(f"This database does not follow {selection}. `ctdb db status` lists what it does.")
    if not followed(connection):
        connection.execute(delete(sync_marks))
        connection.execute(delete(sync_retries))
