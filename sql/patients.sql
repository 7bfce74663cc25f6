-- Patients given in SQL, with no note.

CREATE OR REPLACE FUNCTION ctdb.concept_id(name_or_id text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    found_id text := coalesce(
        (SELECT concept_id FROM ctdb.concepts WHERE concept_id = name_or_id),
        (SELECT min(concept_id) FROM ctdb.concept_names WHERE name = lower(name_or_id))
    );
BEGIN
    IF found_id IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('no concept is named %L: see ctdb.concept_names', name_or_id);
    END IF;
    RETURN found_id;
END
$$;
COMMENT ON FUNCTION ctdb.concept_id IS 'The concept with this identifier, name or synonym. An unknown one is an error.';

CREATE OR REPLACE FUNCTION ctdb.patient(
    age numeric DEFAULT NULL, sex text DEFAULT NULL, labs jsonb DEFAULT '{}',
    present text[] DEFAULT '{}', past text[] DEFAULT '{}', absent text[] DEFAULT '{}'
) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    misnamed text := (SELECT min(name) FROM jsonb_object_keys(labs) AS name
        WHERE name NOT IN (SELECT variable FROM ctdb.variables WHERE variable <> 'age'));
BEGIN
    IF misnamed IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('no lab is named %L: see ctdb.variables', misnamed);
    END IF;
    RETURN jsonb_build_object(
        'age', ctdb_internal.age_span(age),
        'age_evidence', 'age ' || age,
        'sex', ctdb_internal.sex_code(sex),
        'sex_evidence', sex,
        'values', to_jsonb(ARRAY(
            SELECT jsonb_build_object(
                'variable', key, 'value', numrange(value::numeric, value::numeric, '[]'), 'evidence', key || ' ' || value
            )
            FROM jsonb_each_text(labs) WHERE value IS NOT NULL
            UNION ALL
            SELECT jsonb_build_object('variable', 'age', 'value', ctdb_internal.age_span(age), 'evidence', 'age ' || age)
            WHERE age IS NOT NULL
        )),
        'findings', to_jsonb(ARRAY(
            SELECT jsonb_build_object(
                'concept_id', ctdb.concept_id(name), 'subject', 'patient', 'evidence', label || name
            ) || reading
            FROM (VALUES
                (present, '', '{"state": "present", "ongoing": true, "days_ago": "[0,0]", "qualifiers": ["active"]}'::jsonb),
                (past, 'past ', '{"state": "present", "ended": true, "qualifiers": []}'),
                (absent, 'no ', '{"state": "absent", "ever": true, "qualifiers": []}')
            ) AS given (names, label, reading), unnest(names) AS name
        ))
    );
END
$$;
COMMENT ON FUNCTION ctdb.patient IS
'A patient for the verdict functions: age in years, sex, lab values in the units of ctdb.variables, and concepts that the patient has now, had in the past, or never had.';

CREATE OR REPLACE FUNCTION ctdb.verdicts(
    age numeric DEFAULT NULL, sex text DEFAULT NULL, labs jsonb DEFAULT '{}',
    present text[] DEFAULT '{}', past text[] DEFAULT '{}', absent text[] DEFAULT '{}', nct_ids text[] DEFAULT NULL
) RETURNS TABLE (nct_id text, verdict text, reason text, evidence text[], passed integer, failed integer, unknown integer)
LANGUAGE sql STABLE AS $$
    SELECT * FROM ctdb.trial_verdicts(
        ctdb.patient(age, sex, labs, present, past, absent), coalesce(nct_ids, ARRAY(SELECT nct_id FROM ctdb.trials))
    )
$$;
COMMENT ON FUNCTION ctdb.verdicts IS
'The given trials, or all, as possible or excluded for a patient described as for ctdb.patient.';
