-- Dense retrieval. Embeddings have unit length, so an inner product is a cosine.

CREATE OR REPLACE FUNCTION ctdb_internal.neighbours(query vector) RETURNS TABLE (nct_id text, score double precision)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off SET enable_seqscan = off AS $$
BEGIN
    PERFORM set_config('hnsw.ef_search', '1000', true);  -- the most that pgvector allows
    -- The index is on a cast to the model's size, which only a literal can match.
    RETURN QUERY EXECUTE format(
        'SELECT nct_id, inner_product(embedding, $1) FROM ctdb_internal.embeddings'
        ' ORDER BY embedding::halfvec(%1$s) <#> $1::halfvec(%1$s) LIMIT 1000', vector_dims(query)
    ) USING query;
END
$$;
COMMENT ON FUNCTION ctdb_internal.neighbours IS 'About the 1,000 nearest trials, by the HNSW index.';

CREATE OR REPLACE FUNCTION ctdb_internal.retrieve_dense(
    query vector, top integer, statuses text[] DEFAULT NULL, age numrange DEFAULT NULL, patient_sex text DEFAULT NULL,
    filters jsonb DEFAULT NULL
) RETURNS TABLE (nct_id text, score double precision)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    near_ids text[];
    near_scores double precision[];
BEGIN
    -- The far end of what the index returns is the least exact, so it must give twice what is asked.
    IF top <= 500 THEN
        SELECT array_agg(nct_id), array_agg(score) INTO near_ids, near_scores
        FROM ctdb_internal.neighbours(query) JOIN ctdb_internal.documents USING (nct_id)
        WHERE ctdb_internal.has_status(overall_status, statuses)
            AND ctdb_internal.admits(age_range, sex, age, patient_sex)
            AND (filters IS NULL OR EXISTS (SELECT FROM ctdb_internal.filtered(filters) WHERE nct_id = documents.nct_id));
    END IF;

    IF cardinality(near_ids) / 2 >= top THEN
        RETURN QUERY
        SELECT * FROM unnest(near_ids, near_scores) AS near (nct_id, score)
        ORDER BY score DESC, nct_id COLLATE "C" LIMIT top;
    ELSE
        RETURN QUERY
        SELECT nct_id, inner_product(embedding, query) AS score
        FROM ctdb_internal.embeddings JOIN ctdb_internal.documents USING (nct_id)
        WHERE ctdb_internal.has_status(overall_status, statuses)
            AND ctdb_internal.admits(age_range, sex, age, patient_sex)
            AND (filters IS NULL OR nct_id IN (SELECT * FROM ctdb_internal.filtered(filters)))
        ORDER BY 2 DESC, nct_id COLLATE "C" LIMIT top;
    END IF;
END
$$;
COMMENT ON FUNCTION ctdb_internal.retrieve_dense IS
'The nearest trials that pass the filters. When too few of the index''s neighbours pass, all that pass are scanned.';

CREATE OR REPLACE FUNCTION ctdb_internal.embedded_text(trial text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT concat_ws('. ', (SELECT string_agg(name, ', ' ORDER BY position) FROM ctdb.conditions WHERE nct_id = trial), brief_title)
    FROM ctdb.trials WHERE nct_id = trial
$$;
COMMENT ON FUNCTION ctdb_internal.embedded_text IS 'The words that stand for a trial: its conditions and its title.';
