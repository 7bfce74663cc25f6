-- Merges each term's batches into one row, without the documents that are gone.
WITH old_postings AS (
    DELETE FROM ctdb_internal.postings
), old_batches AS (
    DELETE FROM ctdb_internal.batches RETURNING *
), batch AS (
    INSERT INTO ctdb_internal.batches (id, added, removed, written_at)
    SELECT max(id) + 1, sum(added - removed), 0, max(written_at) FROM old_batches
    RETURNING id
)
INSERT INTO ctdb_internal.postings (
    term, batch, df_main, df_entities, df_combined, df_inclusion, df_exclusion, df_heading, df_subjects, entries
)
SELECT term, (SELECT id FROM batch), sum(df_main), sum(df_entities), sum(df_combined), sum(df_inclusion), sum(df_exclusion),
    sum(df_heading), sum(df_subjects),
    ARRAY(
        SELECT entry
        FROM (SELECT unnest(entries) AS entry FROM ctdb_internal.postings WHERE term = merged.term) AS listed
        -- IS TRUE makes this one hash table for the whole statement, not a join for each term.
        WHERE (entry % (1 << 27) IN (SELECT id FROM ctdb_internal.documents)) IS TRUE
        ORDER BY entry
    )
FROM ctdb_internal.postings AS merged
GROUP BY term
HAVING sum(df_main + df_entities + df_combined + df_inclusion + df_exclusion + df_heading + df_subjects) > 0
