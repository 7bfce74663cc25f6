"""Hands a patient to the chosen run."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from ctdb.matching import default, ittc, verdicts
from ctdb.matching.hiding import hiding_filters
from ctdb.matching.options import ITTC_RUNS, MOST_RESULTS, Options
from ctdb.matching.results import Hit
from ctdb.patient import Patient


def rank(connection: Connection, patient: Patient, options: Options) -> list[Hit]:
    if not options.hide_excluded:
        return _hits(connection, patient, options)
    depth = options.top
    while True:
        depth *= 4
        hits = _hits(connection, patient, replace(options, top=depth))
        kept = verdicts.not_excluded(connection, patient, [hit.nct_id for hit in hits])
        if len(kept) >= options.top or len(hits) < depth or depth > MOST_RESULTS:
            return [hit for hit in hits if hit.nct_id in kept][: options.top]


def _hits(connection: Connection, patient: Patient, options: Options) -> list[Hit]:
    if options.run in ITTC_RUNS:
        return ittc.rank(connection, patient, options)
    if options.run == "dense":
        from ctdb.neural import dense

        hits = dense.rank(connection, patient, options)
    else:
        hits = default.rank(connection, patient, options)
    if options.nct_ids and len(hits) < options.top:
        return [*hits, *_named_but_not_found(connection, patient, options, hits)][: options.top]
    return hits


def _named_but_not_found(connection: Connection, patient: Patient, options: Options, hits: Sequence[Hit]) -> list[Hit]:
    """A trial that the user named gets its verdict even if it shares no word with the note."""
    others = set(options.nct_ids) - {hit.nct_id for hit in hits}
    lowest = min([0.0, *(hit.score for hit in hits)])
    hidden_by = hiding_filters(connection, patient, options, list(others))
    return [Hit(nct_id, lowest) for nct_id in sorted(hidden_by) if not hidden_by[nct_id]]
