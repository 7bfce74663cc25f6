"""What the default run takes from the neural parts. One that is not set up gives nothing, and imports no torch.

One that is set up but cannot run here also gives nothing, with a warning: the default run works without it.
"""

import os
from collections.abc import Sequence

from sqlalchemy import Connection

from ctdb.errors import CtdbError
from ctdb.neural import dense, embeddings, keywords, models
from ctdb.patient import Patient


def similarities(connection: Connection, patient: Patient, nct_ids: Sequence[str]) -> dict[str, float] | None:
    """The cosine between the note and every one of the trials, or None."""
    if _switched_off() or not (model := embeddings.stored_model(connection)):
        return None
    try:
        return dense.similarities(connection, model, patient, nct_ids)
    except CtdbError as error:
        models.warn_once(f"Ranking without embeddings. {error}")
        return None


def generated_queries(patient: Patient) -> list[str]:
    """Conditions and keywords that the trained model writes for the note, the likeliest first."""
    if _switched_off() or not (digest := models.digest(keywords.PART)):
        return []
    try:
        return list(keywords.generate(digest, patient.note))
    except CtdbError as error:
        models.warn_once(f"Ranking without generated keywords. {error}")
        return []


def _switched_off() -> bool:
    return os.environ.get("CTDB_NEURAL_RANKING", "").lower() in ("off", "0", "no", "false")
