"""Which filters keep a trial off a patient's list."""

from collections.abc import Mapping, Sequence
from typing import get_args

from sqlalchemy import Connection, text

from ctdb.matching import verdicts
from ctdb.matching.options import Options
from ctdb.matching.results import Filter, Hidden
from ctdb.patient import Patient
from ctdb.store.numbers import range_literal

_HIDING = text("""
    SELECT nct_id, ARRAY[
        CASE WHEN NOT ctdb_internal.has_status(overall_status, :statuses) THEN 'status' END,
        CASE WHEN NOT ctdb_internal.admits(age_range, sex, CAST(:age AS numrange), :sex) THEN 'age_or_sex' END
    ] || CASE WHEN CAST(:filters AS jsonb) IS NOT NULL
        THEN ctdb_internal.hiding_filters(CAST(:filters AS jsonb), nct_id) END AS filters
    FROM ctdb.trials WHERE nct_id = ANY (:nct_ids)
""")


def hiding_filters(
    connection: Connection, patient: Patient, options: Options, nct_ids: Sequence[str]
) -> dict[str, tuple[Filter, ...]]:
    """In the order given. A trial that passes every filter has none."""
    query = {"statuses": options.status_list, "filters": options.filters, "nct_ids": list(nct_ids)}
    age, sex = (patient.age_years, patient.sex) if options.filters_age_and_sex else (None, None)
    rows = connection.execute(_HIDING, {**query, "age": age and range_literal(age), "sex": sex})
    found = {row.nct_id: row.filters for row in rows}
    if options.hide_excluded:
        for nct_id in found.keys() - verdicts.not_excluded(connection, patient, nct_ids):
            found[nct_id].append("excluded")
    return {id: tuple(name for name in get_args(Filter) if name in found[id]) for id in nct_ids if id in found}


def count_hidden(ranked: Mapping[str, tuple[Filter, ...]], top: int) -> list[Hidden]:
    """What lifting each filter would add to the top. Where one alone adds nothing, the fewest that would together."""
    causes = sorted({cause for cause in ranked.values() if cause and "nct_ids" not in cause})
    hidden = [
        Hidden(cause, count)
        for cause in causes
        if (count := [each for each in ranked.values() if each in ((), cause)][:top].count(cause))
    ]
    fewest = min((len(each.filters) for each in hidden), default=0)
    return sorted((each for each in hidden if len(each.filters) == fewest), key=lambda each: -each.count)
