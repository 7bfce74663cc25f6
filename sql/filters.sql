-- The filters beyond status, age and sex.

CREATE OR REPLACE FUNCTION ctdb_internal.filtered(filters jsonb) RETURNS TABLE (nct_id text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT nct_id FROM ctdb.trials
    WHERE filters -> 'nct_ids' IS NULL OR nct_id IN (SELECT jsonb_array_elements_text(filters -> 'nct_ids'))
$$;
COMMENT ON FUNCTION ctdb_internal.filtered IS 'The trials that pass. It is inlined, so asking about one trial is cheap.';
