"""Our own run."""

from sqlalchemy import Connection, text

from ctdb.matching.options import Options
from ctdb.matching.results import Hit
from ctdb.matching.verdicts import judge
from ctdb.patient import Patient
from ctdb.store.numbers import range_literal

_RETRIEVE = text("""
    SELECT found.* FROM ctdb_internal.query_terms(:words),
        ctdb_internal.retrieve(terms, weights, :top, :statuses, CAST(:age AS numrange), :sex,
            filters => CAST(:filters AS jsonb)) AS found
""")


def retrieve(connection: Connection, patient: Patient, options: Options) -> list[Hit]:
    words = list(patient.note)
    for each in patient.findings:
        if each.context.negated or each.context.family:
            words[each.mention.start : each.mention.end] = " " * len(each.mention.text)
    age = patient.age_years and range_literal(patient.age_years)
    person = {"age": None, "sex": None} if options.any_age_and_sex else {"age": age, "sex": patient.sex}
    query = {
        "words": "".join(words),
        "top": options.top,
        "statuses": options.status_list,
        "filters": options.filters,
        **person,
    }
    return [Hit(*row) for row in connection.execute(_RETRIEVE, query)]


def rank(connection: Connection, patient: Patient, options: Options) -> list[Hit]:
    from dataclasses import replace

    hits = retrieve(connection, patient, replace(options, top=max(options.top, 100)))
    judged = judge(connection, patient, [hit.nct_id for hit in hits[:100]])
    excluded = {each.nct_id for each in judged.values() if each.verdict == "excluded"}
    hits = [replace(hit, score=hit.score * 0.85) if hit.nct_id in excluded else hit for hit in hits]
    return sorted(hits, key=lambda hit: (-hit.score, hit.nct_id))[: options.top]
