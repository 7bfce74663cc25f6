"""The trials' embeddings: which model made them, and bringing them up to date."""

import json
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, text

from ctdb.errors import CtdbError
from ctdb.neural import models
from ctdb.store.connection import Database, driver, explained
from ctdb.store.lookup import require_trials
from ctdb.store.schema import ensure_current, record_version

if TYPE_CHECKING:
    from ctdb.neural.encoder import Encoder

TRIAL_TOKENS = 64
_BATCH_TRIALS = 1000
_INDEX = "embeddings_hnsw_idx"

_STORED = text("SELECT digest FROM ctdb_internal.versions WHERE part = 'embeddings'")
# The loader deletes a changed trial's embedding, so these are the new trials and the changed ones.
_MISSING = (
    "FROM ctdb_internal.documents d WHERE NOT EXISTS (SELECT FROM ctdb_internal.embeddings WHERE nct_id = d.nct_id)"
)
_TEXTS = text(
    "SELECT id, ctdb_internal.embedded_text(nct_id) AS words FROM ctdb_internal.documents WHERE id = ANY (:ids)"
)
# By document, so that a trial which changed meanwhile does not get the embedding of its old words.
_INSERT = text("""
    INSERT INTO ctdb_internal.embeddings
    SELECT nct_id, embedding FROM unnest(CAST(:ids AS integer[]), CAST(:vectors AS vector[])) AS new (id, embedding)
    JOIN ctdb_internal.documents USING (id)
""")


@dataclass(frozen=True, slots=True)
class EmbeddingModel:
    name: str = models.ENCODER
    pooling: str = "mean"
    digest: str = ""


def stored_model(connection: Connection) -> EmbeddingModel | None:
    stored = connection.scalar(_STORED)
    return EmbeddingModel(**json.loads(stored)) if stored else None


def count_missing(connection: Connection) -> int:
    return int(connection.scalar(text(f"SELECT count(*) {_MISSING}")))


@lru_cache(maxsize=2)
def encoder_of(model: EmbeddingModel) -> "Encoder":
    """From this machine alone: matching never downloads."""
    models.require_extra()
    from ctdb.neural.encoder import Encoder

    try:
        encoder = Encoder(model.name, model.pooling, download=False)
    except CtdbError as error:
        raise CtdbError(f"{error} Run `ctdb embed` on this machine to fetch it.") from None
    _require_same(model, encoder)
    return encoder


def literal(vector: list[float]) -> str:
    return f"[{','.join(f'{value:.6g}' for value in vector)}]"


def embed(
    database: Database, name: str | None, pooling: str | None, afresh: bool, progress: models.Progress
) -> tuple[int, EmbeddingModel]:
    """Embeds the trials that lack an embedding, a batch a transaction. Returns how many, and the model."""
    from ctdb.neural.encoder import Encoder

    with explained():
        ensure_current(database)
        with database.engine.connect() as connection:
            require_trials(connection)
            _lock(connection)
            stored = stored_model(connection)
            model = _wanted(stored or EmbeddingModel(), name, pooling)
            if stored and model != stored and not afresh:
                raise CtdbError(
                    f"The trials were embedded with {stored.name} ({stored.pooling} pooling). Add --afresh to change."
                )
            connection.commit()
            encoder = Encoder(model.name, model.pooling, download=True)
            if stored and not afresh:
                _require_same(stored, encoder)
            else:
                _clear(connection)
                record_version(
                    driver(connection), "embeddings", json.dumps(asdict(replace(model, digest=encoder.digest)))
                )
            count = _fill(connection, encoder, progress)
            _index(connection, progress)
            return count, model


def remove(database: Database) -> None:
    with explained():
        ensure_current(database)
        with database.engine.begin() as connection:
            _lock(connection)
            _clear(connection)


def _lock(connection: Connection) -> None:
    if not connection.scalar(text("SELECT pg_try_advisory_lock(hashtext('ctdb embed'))")):
        raise CtdbError("Another `ctdb embed` is at work on this database.")


def _wanted(before: EmbeddingModel, name: str | None, pooling: str | None) -> EmbeddingModel:
    name = str(Path(name).resolve()) if name and Path(name).is_dir() else name
    return replace(before, name=name or before.name, pooling=pooling or before.pooling)


def _require_same(model: EmbeddingModel, encoder: "Encoder") -> None:
    if encoder.digest != model.digest:
        raise CtdbError(
            f"{model.name} has other weights than those that embedded the trials. Run `ctdb embed --afresh`."
        )


def _clear(connection: Connection) -> None:
    connection.execute(text(f"DROP INDEX IF EXISTS ctdb_internal.{_INDEX}"))
    connection.execute(text("TRUNCATE ctdb_internal.embeddings"))
    connection.execute(text("DELETE FROM ctdb_internal.versions WHERE part = 'embeddings'"))


def _fill(connection: Connection, encoder: "Encoder", progress: models.Progress) -> int:
    ids = list(connection.scalars(text(f"SELECT id {_MISSING} ORDER BY id")))
    for start in range(0, len(ids), _BATCH_TRIALS):
        rows = connection.execute(_TEXTS, {"ids": ids[start : start + _BATCH_TRIALS]}).all()
        connection.commit()
        vectors = encoder.encode([row.words for row in rows], TRIAL_TOKENS)
        connection.execute(_INSERT, {"ids": [row.id for row in rows], "vectors": list(map(literal, vectors))})
        connection.commit()
        progress("Embedding trials", min(len(ids), start + _BATCH_TRIALS), len(ids))
    return len(ids)


def _index(connection: Connection, progress: models.Progress) -> None:
    """Built last, which is several times faster than row by row. Half precision ranks alike at half the size."""
    if not connection.scalar(text(f"SELECT to_regclass('ctdb_internal.{_INDEX}')")):
        size = connection.scalar(text("SELECT vector_dims(embedding) FROM ctdb_internal.embeddings LIMIT 1"))
        progress("Building the index", 0, 1)
        # Parallel workers would need shared memory, of which a container has little.
        connection.execute(
            text("SET LOCAL maintenance_work_mem = '1GB'; SET LOCAL max_parallel_maintenance_workers = 0")
        )
        method = f"hnsw ((embedding::halfvec({size})) halfvec_ip_ops)"
        connection.execute(text(f"CREATE INDEX {_INDEX} ON ctdb_internal.embeddings USING {method}"))
        progress("Building the index", 1, 1)
    connection.execute(text("ANALYZE ctdb_internal.embeddings"))
    connection.commit()
