-- The runs of the ITTC paper. They score every trial, and apply no age or sex filter.

CREATE OR REPLACE FUNCTION ctdb_internal.scan(
    index_name text, words text, marks text[], top integer, statuses text[], filters jsonb DEFAULT NULL
) RETURNS TABLE (nct_id text, score double precision)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    RETURN QUERY EXECUTE format(
        'SELECT * FROM (
            SELECT nct_id, inner_product(%I, $1) AS score
            FROM ctdb_internal.vectors
            WHERE ($3 IS NULL OR nct_id IN (
                SELECT nct_id FROM ctdb_internal.documents WHERE ctdb_internal.has_status(overall_status, $3)
            )) AND ($4 IS NULL OR nct_id IN (SELECT * FROM ctdb_internal.filtered($4)))
            ORDER BY score DESC, nct_id COLLATE "C" LIMIT $2
        ) AS best WHERE score > 0',
        index_name
    ) USING
        (SELECT ctdb_internal.query_vector(index_name, terms, weights) FROM ctdb_internal.query_terms(words, marks)),
        top,
        statuses,
        filters;
END
$$;
COMMENT ON FUNCTION ctdb_internal.scan IS 'The best trials by exact BM25 in one index: ittc1 and ittc2.';

CREATE OR REPLACE FUNCTION ctdb.inclusion_minus_exclusion(
    query text, exclusion_depth integer DEFAULT 10, top integer DEFAULT 1000, statuses text[] DEFAULT NULL,
    filters jsonb DEFAULT NULL
) RETURNS TABLE (nct_id text, score double precision)
LANGUAGE sql STABLE AS $$
    WITH included AS (
        SELECT * FROM ctdb_internal.scan('inclusion', query, '{}', top + exclusion_depth, statuses, filters)
    ), kept AS (
        SELECT nct_id FROM included
        EXCEPT
        -- Of all trials: among the few that a narrow filter leaves, every one would be a best hit.
        SELECT nct_id FROM ctdb_internal.scan('exclusion', query, '{}', exclusion_depth, NULL)
    )
    SELECT nct_id, score FROM included JOIN kept USING (nct_id)
    ORDER BY score DESC, nct_id COLLATE "C" LIMIT top
$$;
COMMENT ON FUNCTION ctdb.inclusion_minus_exclusion IS
'BM25 hits on title and inclusion criteria, best first, except the exclusion_depth best hits on exclusion criteria: the runs ittc3 to ittc5.';
