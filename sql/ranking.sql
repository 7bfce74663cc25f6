-- What the reranker of the default run reads. Each function costs the same in a database of any size.

CREATE OR REPLACE FUNCTION ctdb_internal.term_statistics(words text[], marks text[])
RETURNS TABLE (
    token text, term integer, trials bigint, main bigint, heading bigint, inclusion bigint, exclusion bigint,
    subjects bigint, entities bigint
)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT token, term, (SELECT sum(added - removed) FROM ctdb_internal.batches), counted.*
    FROM (
        SELECT word, ctdb_internal.term_id(lexeme) FROM unnest(words) AS word, ctdb_internal.lexemes(word)
        UNION ALL
        SELECT mark, ctdb_internal.term_id(mark) FROM unnest(marks) AS mark
    ) AS asked (token, term)
    CROSS JOIN LATERAL (
        SELECT sum(df_main), sum(df_heading), sum(df_inclusion), sum(df_exclusion), sum(df_subjects), sum(df_entities)
        FROM ctdb_internal.postings WHERE postings.term = asked.term
        HAVING count(*) > 0
    ) AS counted
$$;
COMMENT ON FUNCTION ctdb_internal.term_statistics IS
'The terms of each word or mark, and how many trials have them in each index.';

CREATE OR REPLACE FUNCTION ctdb_internal.profile(trial text)
RETURNS TABLE (
    main sparsevec, subjects sparsevec, conditions text, heading sparsevec, inclusion sparsevec, exclusion sparsevec,
    entities sparsevec, required text, limits integer, oldest_age real, observational boolean
)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT main, subjects,
        (SELECT coalesce(string_agg(concept_id, ' '), '') FROM ctdb.conditions WHERE nct_id = trial),
        heading, inclusion, exclusion, entities,
        (SELECT coalesce(string_agg(concept_id, ' '), '') FROM ctdb.entities
            WHERE nct_id = trial AND required AND wanted AND category <> 'test'),
        (SELECT count(*)::integer FROM ctdb.ranges WHERE nct_id = trial AND variable <> 'age'),
        coalesce(upper(documents.age_range)::real, 'infinity'),
        (SELECT study_type IS NOT DISTINCT FROM 'OBSERVATIONAL' FROM ctdb.trials WHERE nct_id = trial)
    FROM ctdb_internal.documents JOIN ctdb_internal.vectors USING (nct_id)
    WHERE nct_id = trial
    OFFSET 0  -- keeps it a look-up for each trial, never a join with the whole table
$$;
COMMENT ON FUNCTION ctdb_internal.profile IS 'A trial as the reranker sees it.';
