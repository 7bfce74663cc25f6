"""A corpus and the database that the benchmark loads it into."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psycopg

from ctdb.store.connection import Database

from .measuring import CTDB


@dataclass(frozen=True)
class Corpus:
    name: str
    path: Path

    @cached_property
    def url(self) -> str:
        return Database.open_embedded(f"ctdb_speed_{self.name}").url

    @cached_property
    def connection(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.url, autocommit=True)

    @property
    def ctdb(self) -> tuple[str, ...]:
        return CTDB, "--db", self.url

    def value(self, query: str) -> Any:
        [(found,)] = self.connection.execute(query.encode())
        return found

    @property
    def trials(self) -> int:
        return int(self.value("SELECT count(*) FROM ctdb.trials"))
