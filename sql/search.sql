-- BM25. A trial's vector holds term saturation and the query's holds IDF, so a score is one inner product.

CREATE OR REPLACE FUNCTION ctdb_internal.idf(index_name text, terms integer[]) RETURNS TABLE (term integer, idf double precision)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT term, ln(1 + ((SELECT sum(added - removed) FROM ctdb_internal.batches) - df + 0.5) / (df + 0.5))
    FROM (
        SELECT term, sum(CASE index_name
            WHEN 'main' THEN df_main
            WHEN 'entities' THEN df_entities
            WHEN 'combined' THEN df_combined
            WHEN 'inclusion' THEN df_inclusion
            WHEN 'exclusion' THEN df_exclusion
        END)::double precision AS df
        FROM ctdb_internal.postings
        WHERE term = ANY (terms)
        GROUP BY term
    ) AS counted
    WHERE df > 0
$$;
COMMENT ON FUNCTION ctdb_internal.idf IS 'Lucene''s IDF, which is never negative, for the terms that an index holds.';

CREATE OR REPLACE FUNCTION ctdb_internal.impacts(index_name text, terms integer[], weights real[])
RETURNS TABLE (term integer, impact real)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT term, (weight * idf)::real
    FROM unnest(terms, weights) AS query (term, weight)
    JOIN ctdb_internal.idf(index_name, terms) USING (term)
    ORDER BY 2 DESC, 1
    LIMIT 16000  -- all that a sparsevec holds
$$;
COMMENT ON FUNCTION ctdb_internal.impacts IS 'What one unit of saturation in each query term adds to a score.';

CREATE OR REPLACE FUNCTION ctdb_internal.sparse(terms integer[], impacts real[]) RETURNS sparsevec
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT ('{' || coalesce(string_agg((term + 1) || ':' || impact, ','), '') || '}/1000000000')::sparsevec
    FROM unnest(terms, impacts) AS query (term, impact)
$$;

CREATE OR REPLACE FUNCTION ctdb_internal.query_vector(index_name text, terms integer[], weights real[]) RETURNS sparsevec
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT ctdb_internal.sparse(array_agg(term), array_agg(impact)) FROM ctdb_internal.impacts(index_name, terms, weights)
$$;

CREATE OR REPLACE FUNCTION ctdb_internal.has_status(status text, statuses text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN statuses IS NULL OR coalesce(status, '') = ANY (statuses);
COMMENT ON FUNCTION ctdb_internal.has_status IS 'Null takes every status. The empty string stands for none given.';

CREATE OR REPLACE FUNCTION ctdb_internal.admits(trial_ages numrange, trial_sex text, age numrange, sex text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (age IS NULL OR trial_ages && age) AND (sex IS NULL OR trial_sex = 'ALL' OR trial_sex = sex);
COMMENT ON FUNCTION ctdb_internal.admits IS 'False only when the registry''s age or sex field surely rules a patient out.';

CREATE OR REPLACE FUNCTION ctdb_internal.lowest_levels(terms integer[], impacts real[], budget integer)
RETURNS TABLE (term integer, impact real, level integer)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT term, impact, coalesce(min(level) FILTER (WHERE spent < budget), 16)
    FROM (
        SELECT term, impact, level,
            sum(postings) OVER (ORDER BY impact * (level + 1) DESC, term ROWS UNBOUNDED PRECEDING) - postings AS spent
        FROM unnest(terms, impacts) AS query (term, impact)
        CROSS JOIN LATERAL (
            SELECT sum(df_heading)::real AS headed, sum(df_main - df_heading)::real AS others
            FROM ctdb_internal.postings WHERE postings.term = query.term
        ) AS counted
        -- How postings usually spread over the levels, when the term is in the trial's heading and when it is not.
        CROSS JOIN (VALUES
            (14, 0.04, 0), (12, 0.28, 0.001), (10, 0.33, 0.009), (8, 0.2, 0.04), (6, 0.1, 0.17), (4, 0.04, 0.33),
            (2, 0.01, 0.35), (0, 0::real, 0.1::real)
        ) AS usual (level, of_headed, of_others)
        CROSS JOIN LATERAL (SELECT headed * of_headed + others * of_others) AS expected (postings)
    ) AS ordered
    GROUP BY term, impact
$$;
COMMENT ON FUNCTION ctdb_internal.lowest_levels IS
'How far down to read each term''s postings, so that about budget of them are read: those that add most to a score. Level 16 is none.';

CREATE OR REPLACE FUNCTION ctdb_internal.retrieve(
    terms integer[], weights real[], top integer, statuses text[] DEFAULT NULL, age numrange DEFAULT NULL,
    patient_sex text DEFAULT NULL, exact boolean DEFAULT false, filters jsonb DEFAULT NULL, budget integer DEFAULT NULL
) RETURNS TABLE (nct_id text, score double precision)
-- A parallel plan for the filters would start its workers again for each trial.
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_custom_plan
SET max_parallel_workers_per_gather = 0 AS $$
#variable_conflict use_column
DECLARE
    trials CONSTANT bigint := (SELECT sum(added - removed) FROM ctdb_internal.batches);
    -- Rescoring a trial costs less than reading the postings that would place it as well.
    pool CONSTANT integer := 700 + least(top, 1000000);
    level_step CONSTANT integer := 1 << 27;
    query sparsevec;
    query_terms integer[];
    impacts real[];
    levels integer[];
    found_ids text[];
    found_scores double precision[];
BEGIN
    SELECT array_agg(term), array_agg(impact), ctdb_internal.sparse(array_agg(term), array_agg(impact))
    INTO query_terms, impacts, query
    FROM ctdb_internal.impacts('main', terms, weights);
    IF query_terms IS NULL THEN
        RETURN;
    END IF;

    -- Named trials, and those near a place, are few enough to score in full.
    IF NOT exact AND filters -> 'nct_ids' IS NULL AND filters -> 'near' IS NULL THEN
        SELECT array_agg(term), array_agg(impact), array_agg(level) INTO query_terms, impacts, levels
        FROM ctdb_internal.lowest_levels(
            query_terms, impacts, coalesce(budget, greatest(50 * sqrt(trials), 10 * pool)::integer)
        );

        SELECT array_agg(nct_id), array_agg(score) INTO found_ids, found_scores
        FROM (
            SELECT document.nct_id, document.score
            FROM (
                SELECT entry % level_step AS id, sum(impact * (entry / level_step + 0.5::real)::real) AS estimate
                FROM (
                    SELECT impact, unnest(entries[width_bucket(level * level_step, entries) + 1:]) AS entry
                    FROM unnest(query_terms, impacts, levels) AS wanted (term, impact, level)
                    CROSS JOIN LATERAL (
                        SELECT entries FROM ctdb_internal.postings WHERE postings.term = wanted.term OFFSET 0
                    ) AS list
                    WHERE level < 16
                ) AS strong_postings
                GROUP BY 1
                ORDER BY 2 DESC, 1
                LIMIT greatest(trials / 8, 8 * pool)  -- past this many look-ups, a scan is cheaper
            ) AS candidate
            -- Filters are checked in score order, and only until the pool is full.
            CROSS JOIN LATERAL (
                SELECT nct_id, inner_product(main, query) AS score
                FROM ctdb_internal.documents
                WHERE id = candidate.id
                    AND ctdb_internal.has_status(overall_status, statuses)
                    AND ctdb_internal.admits(age_range, sex, age, patient_sex)
                    AND (filters IS NULL OR EXISTS (SELECT FROM ctdb_internal.filtered(filters) WHERE nct_id = documents.nct_id))
                OFFSET 0
            ) AS document
            LIMIT pool
        ) AS rescored;
    END IF;

    IF cardinality(found_ids) >= least(200 + 2.0 * top, pool) THEN
        RETURN QUERY
        SELECT * FROM unnest(found_ids, found_scores) AS found (nct_id, score)
        ORDER BY score DESC, nct_id COLLATE "C" LIMIT top;
    ELSE
        RETURN QUERY
        SELECT * FROM (
            SELECT nct_id, inner_product(main, query) AS score
            FROM (
                SELECT * FROM ctdb_internal.documents WHERE filters IS NULL
                UNION ALL
                SELECT documents.* FROM ctdb_internal.documents JOIN ctdb_internal.filtered(filters) USING (nct_id)
                WHERE filters IS NOT NULL
            ) AS allowed
            WHERE ctdb_internal.has_status(overall_status, statuses)
                AND ctdb_internal.admits(age_range, sex, age, patient_sex)
            ORDER BY score DESC, nct_id COLLATE "C" LIMIT top
        ) AS best
        WHERE score > 0;
    END IF;
END
$$;
COMMENT ON FUNCTION ctdb_internal.retrieve IS
'The best trials by BM25. A budget of the strongest postings picks a pool, which is rescored exactly; a pool that stays short means a scan.';

CREATE OR REPLACE FUNCTION ctdb_internal.age_span(age_years numeric) RETURNS numrange
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN age_years = floor(age_years) THEN numrange(age_years, age_years + 1)
    ELSE numrange(age_years, age_years, '[]') END;
COMMENT ON FUNCTION ctdb_internal.age_span IS 'A whole number of years lasts until the next birthday.';

CREATE OR REPLACE FUNCTION ctdb_internal.sex_code(sex text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    CASE upper(sex)
        WHEN 'F', 'FEMALE' THEN RETURN 'FEMALE';
        WHEN 'M', 'MALE' THEN RETURN 'MALE';
        ELSE RAISE invalid_parameter_value USING MESSAGE = 'sex must be female, male or null';
    END CASE;
END
$$;

CREATE OR REPLACE FUNCTION ctdb.search(
    query text, top integer DEFAULT 1000, statuses text[] DEFAULT NULL, age numeric DEFAULT NULL, sex text DEFAULT NULL,
    exact boolean DEFAULT false
) RETURNS TABLE (nct_id text, score double precision)
LANGUAGE sql STABLE AS $$
    SELECT found.*
    FROM ctdb_internal.query_terms(query),
        ctdb_internal.retrieve(
            terms, weights, top, statuses, ctdb_internal.age_span(age), ctdb_internal.sex_code(sex), exact
        ) AS found
$$;
COMMENT ON FUNCTION ctdb.search IS
'Trials ranked by BM25 for free text, best first. Optionally only those with one of the statuses, and those whose age (in years) and sex fields admit a patient. exact scores every trial.';
