-- Functions for analysts. Those that return rows are plain SQL, so that the planner inlines them where it can.

CREATE OR REPLACE FUNCTION ctdb.open_statuses() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY['RECRUITING', 'NOT_YET_RECRUITING', 'ENROLLING_BY_INVITATION', 'AVAILABLE', ''];
COMMENT ON FUNCTION ctdb.open_statuses IS
'The statuses that count as open, for the statuses argument of a search. The empty string stands for none given.';

CREATE OR REPLACE FUNCTION ctdb.is_open(overall_status text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(overall_status, '') = ANY (ctdb.open_statuses());
COMMENT ON FUNCTION ctdb.is_open IS
'True for recruiting, not yet recruiting, enrolling by invitation, available, and no status given.';

CREATE OR REPLACE FUNCTION ctdb.find_concepts(words text, top integer DEFAULT 20)
RETURNS TABLE (concept_id text, name text, category text, matched_name text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH wanted AS (
        SELECT array_agg('%' || word || '%') AS patterns
        FROM regexp_split_to_table(lower(words), '[^[:alnum:]]+') AS word WHERE word <> ''
    ), found AS (
        SELECT DISTINCT ON (concept_id) concept_id, name AS matched_name
        FROM ctdb.concept_names WHERE name LIKE ALL ((SELECT patterns FROM wanted)::text[])
        ORDER BY concept_id, length(name), name
    )
    SELECT concept_id, name, category, matched_name FROM found JOIN ctdb.concepts USING (concept_id)
    ORDER BY length(matched_name), matched_name, concept_id LIMIT top
$$;
COMMENT ON FUNCTION ctdb.find_concepts IS
'Concepts with a name or synonym that holds each of the words, in any order, closest first.';

CREATE OR REPLACE FUNCTION ctdb.kinds_of(name_or_id text) RETURNS TABLE (concept_id text, name text, category text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT concept_id, name, category FROM ctdb.descendants(ctdb.concept_id(name_or_id)) JOIN ctdb.concepts USING (concept_id)
$$;
COMMENT ON FUNCTION ctdb.kinds_of IS 'The concept with this identifier, name or synonym, and every kind of it.';

CREATE OR REPLACE FUNCTION ctdb.trials_for(condition text) RETURNS TABLE (nct_id text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT DISTINCT nct_id FROM ctdb.conditions JOIN ctdb.descendants(ctdb.concept_id(condition)) USING (concept_id)
$$;
COMMENT ON FUNCTION ctdb.trials_for IS 'Each trial that lists this condition, or any kind of it, once.';

CREATE OR REPLACE FUNCTION ctdb_internal.kind_code(kind text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF lower(kind) NOT IN ('inclusion', 'exclusion') THEN
        RAISE invalid_parameter_value USING MESSAGE = 'kind must be inclusion, exclusion or null';
    END IF;
    RETURN lower(kind);
END
$$;

CREATE OR REPLACE FUNCTION ctdb.search_criteria(query text, kind text DEFAULT NULL)
RETURNS TABLE (nct_id text, criterion_id bigint, kind text, text text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT nct_id, id, criteria.kind, text FROM ctdb.criteria
    WHERE ctdb.words(text) @@ ctdb.words_query(query)
        AND (search_criteria.kind IS NULL OR criteria.kind = ctdb_internal.kind_code(search_criteria.kind))
$$;
COMMENT ON FUNCTION ctdb.search_criteria IS
'The single criteria, of one kind or both, that match a query in the syntax of ctdb.words_query. It uses an index.';

CREATE OR REPLACE FUNCTION ctdb.possible_trials(patient jsonb, statuses text[] DEFAULT NULL) RETURNS TABLE (nct_id text)
LANGUAGE sql STABLE SET jit = off SET plan_cache_mode = force_custom_plan SET work_mem = '64MB' AS $$
    -- Only a part that fails can fail a trial, and a decisive one is enough. Few trials are left to be judged in full.
    WITH admitted AS MATERIALIZED (
        SELECT nct_id FROM ctdb.trials
        WHERE ctdb_internal.admits(age_range, sex, (SELECT (patient ->> 'age')::numrange), (SELECT patient ->> 'sex'))
            AND ctdb_internal.has_status(overall_status, statuses)
    ), related AS (
        SELECT near.concept_id
        FROM jsonb_to_recordset(patient -> 'findings') AS finding (concept_id text, state text), LATERAL (
            SELECT * FROM ctdb.ancestors(finding.concept_id)
            UNION ALL
            SELECT * FROM ctdb.descendants(finding.concept_id) WHERE state = 'absent'
        ) AS near
    ), limits AS MATERIALIZED (
        SELECT nct_id, criterion_id, clauses, decisive FROM ctdb.ranges JOIN admitted USING (nct_id)
        WHERE variable = ANY (ARRAY(SELECT jsonb_array_elements(patient -> 'values') ->> 'variable')) AND clauses <> 0
    ), mentions AS MATERIALIZED (
        SELECT nct_id, criterion_id, clauses, required IS NOT NULL AS decisive FROM ctdb.entities JOIN admitted USING (nct_id)
        WHERE concept_id = ANY (ARRAY(SELECT * FROM related)) AND clauses <> 0
    ), failing AS MATERIALIZED (
        SELECT nct_id, bool_or(decisive) AS is_decided
        FROM (
            SELECT limits.* FROM limits
            JOIN ctdb_internal.range_verdicts(patient, ARRAY(SELECT DISTINCT nct_id FROM limits)) USING (criterion_id, clauses)
            WHERE verdict = 0
            UNION ALL
            SELECT mentions.* FROM mentions
            JOIN ctdb_internal.entity_verdicts(patient, ARRAY(SELECT DISTINCT nct_id FROM mentions)) USING (criterion_id, clauses)
            WHERE verdict = 0
        ) AS part
        GROUP BY nct_id
    )
    SELECT nct_id FROM admitted
    EXCEPT
    SELECT nct_id FROM failing
    UNION ALL
    SELECT * FROM ctdb.not_excluded(patient, ARRAY(SELECT nct_id FROM failing WHERE NOT is_decided))
$$;
COMMENT ON FUNCTION ctdb.possible_trials IS
'Every trial, or every one with one of the statuses, that does not exclude a patient made by ctdb.patient. Much quicker than ctdb.verdicts, as it gives no reasons.';
