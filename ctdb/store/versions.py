"""Digests that tell whether a record, or the rules that read it, have changed."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Literal

import orjson
import psycopg

from ctdb import language
from ctdb.store import sql_files
from ctdb.trial import Trial

_INDEXING_MODULES = ("documents", "indexes", "lexicon", "marks", "rows")
RULES_DIGEST_LENGTH = 12

Change = Literal["added", "updated", "unchanged", "older"]


@dataclass(frozen=True, slots=True)
class Version:
    nct_id: str
    content_hash: bytes
    reader_version: str
    posted: date | None

    def change_from(self, stored: "Version | None") -> Change:
        """A record with no date cannot show that it is newer than one with a date."""
        if stored is None:
            return "added"
        if stored == self:
            return "unchanged"
        return "older" if (self.posted or date.min) < (stored.posted or date.min) else "updated"


def version_of(trial: Trial, extractor_mark: str = "") -> Version:
    content_hash = hashlib.blake2b(orjson.dumps(trial), digest_size=16).digest()
    return Version(trial.nct_id, content_hash, reader_version() + extractor_mark, trial.last_update_posted_date)


def stored_versions(connection: psycopg.Connection[Any], nct_ids: Iterable[str]) -> dict[str, Version]:
    rows = connection.execute(
        "SELECT nct_id, content_hash, reader_version, last_update_posted_date"
        " FROM ctdb_internal.documents JOIN ctdb.trials USING (nct_id) WHERE nct_id = ANY (%s)",
        (list(nct_ids),),
        prepare=False,
    )
    return {row[0]: Version(*row) for row in rows}


def extractor_mark(connection: psycopg.Connection[Any]) -> str:
    """The models that this database reads with, as they follow the rules' digest: "+ner:0123456789ab". Usually none."""
    row = connection.execute("SELECT digest FROM ctdb_internal.versions WHERE part = 'extractor'").fetchone()
    return str(row[0]) if row else ""


def current_version(connection: psycopg.Connection[Any]) -> str:
    """The reader_version that a trial loaded now would get."""
    return reader_version() + extractor_mark(connection)


@cache
def reader_version() -> str:
    """A digest of the rules themselves, so that nobody has to remember to raise a number."""
    rules = [path for path in Path(language.__file__).parent.rglob("*.*") if path.suffix != ".pyc"]
    indexing = [Path(__file__).with_name(f"{name}.py") for name in _INDEXING_MODULES]
    digest = hashlib.sha256(sql_files.source("terms").encode())
    for path in sorted(rules + indexing):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:RULES_DIGEST_LENGTH]
