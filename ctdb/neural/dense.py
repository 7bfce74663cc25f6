"""The dense run: trials by the cosine between their embedding and the note's."""

from collections.abc import Sequence
from functools import lru_cache

from sqlalchemy import Connection, text

from ctdb.errors import CtdbError
from ctdb.matching.options import Options
from ctdb.matching.results import Hit
from ctdb.neural import embeddings
from ctdb.neural.embeddings import EmbeddingModel
from ctdb.neural.models import warn_once
from ctdb.patient import Patient
from ctdb.store.numbers import range_literal

NOTE_TOKENS = 256
# About a second's work.
MOST_EMBEDDED_IN_PASSING = 300

_RETRIEVE = text("""
    SELECT * FROM ctdb_internal.retrieve_dense(
        CAST(:query AS vector), :top, :statuses, CAST(:age AS numrange), :sex, CAST(:filters AS jsonb))
""")
_SIMILARITIES = text("""
    SELECT nct_id, inner_product(embedding, CAST(:query AS vector)) AS score,
        CASE WHEN embedding IS NULL THEN ctdb_internal.embedded_text(nct_id) END AS words
    FROM unnest(CAST(:nct_ids AS text[])) AS asked (nct_id) LEFT JOIN ctdb_internal.embeddings USING (nct_id)
""")


def rank(connection: Connection, patient: Patient, options: Options) -> list[Hit]:
    model = embeddings.stored_model(connection)
    if model is None:
        raise CtdbError("The dense run needs embeddings. Run `ctdb embed` first.")
    query = embeddings.literal(_note_vector(model, patient.note))
    if not connection.info.get("counted embeddings"):
        connection.info["counted embeddings"] = True
        if missing := embeddings.count_missing(connection):
            warn_once(f"Trials that the dense run cannot find, being new or changed: {missing:,}. Run `ctdb embed`.")
    age = patient.age_years and range_literal(patient.age_years)
    person = {"age": None, "sex": None} if options.any_age_and_sex else {"age": age, "sex": patient.sex}
    limits = {"top": options.top, "statuses": options.status_list, "filters": options.filters, **person}
    return [Hit(*row) for row in connection.execute(_RETRIEVE, {"query": query, **limits})]


def similarities(
    connection: Connection, model: EmbeddingModel, patient: Patient, nct_ids: Sequence[str]
) -> dict[str, float]:
    """A trial with no embedding gets one for this call alone, so that new trials are at no disadvantage."""
    note = _note_vector(model, patient.note)
    rows = connection.execute(_SIMILARITIES, {"query": embeddings.literal(note), "nct_ids": list(nct_ids)}).all()
    missing = {row.nct_id: row.words or "" for row in rows if row.score is None}
    if len(missing) > MOST_EMBEDDED_IN_PASSING:
        raise CtdbError("Many trials have no embedding. Run `ctdb embed`.")
    scores = {row.nct_id: row.score for row in rows}
    vectors = embeddings.encoder_of(model).encode(list(missing.values()), embeddings.TRIAL_TOKENS)
    for nct_id, vector in zip(missing, vectors, strict=True):
        scores[nct_id] = sum(one * other for one, other in zip(note, vector, strict=True))
    return scores


@lru_cache(maxsize=1)  # one match searches several times
def _note_vector(model: EmbeddingModel, note: str) -> list[float]:
    return embeddings.encoder_of(model).encode([note], NOTE_TOKENS)[0]
