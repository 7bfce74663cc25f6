"""What a database holds, in a form that can be compared with another's."""

from ctdb.store.sync_tables import metadata


def contents(ctdb):
    """Every row of every trial, and the search index, without the identifiers that depend on the order of loading."""
    found = {
        table.name: ctdb.column(
            f"SELECT (to_jsonb(t) - '{{id,parent_id,criterion_id}}'::text[])::text FROM {table.fullname} t ORDER BY 1"
        )
        for table in metadata.sorted_tables
        if "nct_id" in table.c
    }
    counts = [column.name for column in metadata.tables["ctdb_internal.postings"].c if column.name.startswith("df_")]
    found["frequencies"] = ctdb.rows(
        f"SELECT term, {', '.join(f'sum({name})' for name in counts)} FROM ctdb_internal.postings"
        f" GROUP BY 1 HAVING sum({' + '.join(counts)}) <> 0 ORDER BY 1"
    )
    found["postings"] = ctdb.rows(
        "SELECT term, nct_id, entry >> 27 FROM ctdb_internal.postings, unnest(entries) AS entry"
        " JOIN ctdb_internal.documents ON id = entry % (1 << 27) ORDER BY 1, 2"
    )
    found["total"] = ctdb.column("SELECT coalesce(sum(added - removed), 0) FROM ctdb_internal.batches")
    return found
