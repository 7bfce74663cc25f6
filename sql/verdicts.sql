-- Verdicts. Inside this file 0 is fail, 1 is unknown and 2 is pass, so that "all" is min and "any" is max.
-- docs/sql.md describes the JSON of a patient.

CREATE OR REPLACE FUNCTION ctdb_internal.for_sex(verdict integer, applies_to_sex text, sex text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN applies_to_sex IS NULL OR applies_to_sex = sex THEN verdict
    WHEN sex IS NULL THEN greatest(verdict, 1)
    ELSE 2
END;

CREATE OR REPLACE FUNCTION ctdb_internal.range_verdicts(patient jsonb, nct_ids text[])
RETURNS TABLE (criterion_id bigint, clauses bigint, verdict integer, evidence text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH stated AS (
        SELECT * FROM jsonb_to_recordset(patient -> 'values')
            AS stated (variable text, value numrange, relative_to text, uln numeric, lln numeric, evidence text)
    ), known AS MATERIALIZED (
        SELECT variable, coalesce(relative_to, '') AS scale, value, evidence FROM stated
        UNION ALL
        -- The same value on the other scale. Without the note's own limit of normal, it widens to every usual one.
        SELECT variable, CASE WHEN relative_to IS NULL THEN side ELSE '' END,
            CASE WHEN relative_to IS NULL THEN numrange(lower(value) / highest, upper(value) / lowest, '[]')
                ELSE numrange(lower(value) * lowest, upper(value) * highest, '[]') END,
            evidence
        FROM stated
        JOIN ctdb.variables USING (variable)
        CROSS JOIN LATERAL (VALUES
            ('uln', coalesce(uln, usual_uln_min), coalesce(uln, usual_uln_max)),
            ('lln', coalesce(lln, usual_lln_min), coalesce(lln, usual_lln_max))
        ) AS normal (side, lowest, highest)
        WHERE lowest > 0 AND highest > 0 AND coalesce(relative_to, side) = side AND coalesce(lower(value), 0) >= 0
            AND coalesce(upper(value), 0) >= 0
    )
    SELECT criterion_id, clauses,
        ctdb_internal.for_sex(
            CASE WHEN allowed @> value THEN 2 WHEN NOT allowed && value THEN 0 ELSE 1 END, applies_to_sex, patient ->> 'sex'
        ),
        CASE WHEN applies_to_sex <> patient ->> 'sex' THEN patient ->> 'sex_evidence' ELSE evidence END
    FROM ctdb.ranges
    LEFT JOIN known ON known.variable = ranges.variable AND scale = coalesce(relative_to, '')
    WHERE nct_id = ANY (nct_ids) AND clauses <> 0
$$;

CREATE OR REPLACE FUNCTION ctdb_internal.entity_verdicts(patient jsonb, nct_ids text[])
RETURNS TABLE (criterion_id bigint, clauses bigint, verdict integer, evidence text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH findings AS MATERIALIZED (
        SELECT *, ARRAY(SELECT * FROM ctdb.ancestors(concept_id)) AS lineage
        FROM jsonb_to_recordset(patient -> 'findings') AS finding (
            concept_id text, state text, subject text, ongoing boolean, ended boolean, ever boolean, days_ago numrange,
            qualifiers text[], is_symptom boolean, evidence text
        )
    ), bearing AS MATERIALIZED (
        -- Having a thing is having every kind above it; lacking it is lacking every kind below.
        SELECT reached, findings.* FROM findings, unnest(lineage) AS reached WHERE state IN ('present', 'possible')
        UNION ALL
        SELECT below.concept_id, findings.* FROM findings, ctdb.descendants(concept_id) AS below
        WHERE state IN ('absent', 'inapplicable')
    ), asked AS MATERIALIZED (
        -- Planned alone: beside the cost that the planner expects of the rest, reading the whole table looks free.
        SELECT * FROM ctdb.entities WHERE nct_id = ANY (nct_ids) AND clauses <> 0
    )
    SELECT DISTINCT ON (criterion_id, position) criterion_id, clauses,
        ctdb_internal.for_sex(
            CASE
                WHEN says = 'yes' THEN CASE WHEN wanted THEN 2 ELSE 0 END
                WHEN says = 'no' THEN CASE WHEN wanted THEN 0 ELSE 2 END
                -- An old infarction does not break "none within 6 months", nor show that there was no new one.
                WHEN says = 'not this one' AND NOT wanted THEN 2
                ELSE 1
            END,
            applies_to_sex, patient ->> 'sex'
        ),
        CASE WHEN applies_to_sex <> patient ->> 'sex' THEN patient ->> 'sex_evidence' ELSE evidence END
    FROM asked AS entity
    LEFT JOIN bearing AS finding ON reached = entity.concept_id
        AND (finding.subject = entity.subject OR entity.subject = 'either' AND finding.subject <> 'allergy'
            AND state IN ('present', 'possible'))
    CROSS JOIN LATERAL (SELECT CASE
        WHEN state IS NULL THEN NULL
        WHEN state = 'absent' THEN CASE
            WHEN (finding.ever OR NOT entity.ever AND within_days IS NULL)
                AND (finding.qualifiers = '{}' OR finding.qualifiers <@ string_to_array(entity.qualifiers, ' '))
            THEN 'no' END
        WHEN state = 'inapplicable' THEN 'not this one'
        -- Joint pain is not yet a joint disease.
        WHEN state = 'possible' OR is_symptom AND entity.category = 'condition' THEN 'perhaps'
        WHEN except_concepts IS NOT NULL AND (
            lineage && string_to_array(except_concepts, ' ')
            OR finding.concept_id IN (
                SELECT above.concept_id FROM string_to_table(except_concepts, ' ') AS kind, ctdb.ancestors(kind) AS above
            )
        ) THEN 'excepted'
        WHEN lower(days_ago) > within_days THEN 'not this one'
        WHEN ended AND within_days IS NULL AND NOT entity.ever THEN 'not this one'
        -- It yields to a denial of the qualified thing: "breast cancer, no metastases".
        WHEN entity.qualifiers IS NOT NULL AND EXISTS (
            SELECT FROM string_to_table(entity.qualifiers, ' ') AS choice
            WHERE NOT finding.qualifiers && string_to_array(choice, '|')
        ) THEN 'unqualified'
        WHEN CASE WHEN within_days IS NOT NULL THEN upper(days_ago) < within_days ELSE entity.ever OR ongoing END
        THEN 'yes'
        ELSE 'perhaps'
    END OFFSET 0) AS reading (says)
    ORDER BY criterion_id, position, array_position('{yes,perhaps,excepted,no,unqualified,not this one}', says), evidence
$$;

CREATE OR REPLACE FUNCTION ctdb_internal.clause_verdict(
    clauses bigint, passing bigint, not_failing bigint, child_clauses bigint, children integer
) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN passing | CASE WHEN children = 2 THEN child_clauses ELSE 0 END = clauses THEN 2
    WHEN not_failing | CASE WHEN children = 0 THEN 0 ELSE child_clauses END = clauses THEN 1
    ELSE 0
END;
COMMENT ON FUNCTION ctdb_internal.clause_verdict IS
'A criterion passes when each clause has a part that passes, and fails when a clause has only parts that fail.';

CREATE OR REPLACE FUNCTION ctdb.criterion_verdicts(patient jsonb, nct_ids text[])
RETURNS TABLE (nct_id text, criterion_id bigint, parent_id bigint, cohort text, verdict text, evidence text[])
LANGUAGE sql STABLE SET jit = off SET plan_cache_mode = force_custom_plan SET work_mem = '64MB' AS $$
    WITH RECURSIVE parts AS (
        SELECT criterion_id AS id,
            bit_or(clauses) FILTER (WHERE verdict = 2) AS passing,
            bit_or(clauses) FILTER (WHERE verdict > 0) AS not_failing,
            array_agg(evidence) FILTER (WHERE verdict = 2 AND evidence IS NOT NULL) AS for_pass,
            array_agg(evidence) FILTER (WHERE verdict = 0 AND evidence IS NOT NULL) AS for_fail,
            array_agg(clauses) FILTER (WHERE verdict = 0 AND evidence IS NOT NULL) AS for_fail_clauses
        FROM (
            SELECT * FROM ctdb_internal.entity_verdicts(patient, nct_ids)
            UNION ALL
            SELECT * FROM ctdb_internal.range_verdicts(patient, nct_ids)
        ) AS part
        GROUP BY criterion_id
    ), own AS MATERIALIZED (
        SELECT nct_id, id, parent_id, depth, cohort, clauses, child_clauses, for_pass, for_fail, for_fail_clauses,
            CASE WHEN needs_all_children THEN 0 ELSE 1 END AS worst_or_best,
            coalesce(passing, 0) AS passing, coalesce(not_failing, 0) | open_clauses AS not_failing
        FROM ctdb.criteria LEFT JOIN parts USING (id)
        WHERE nct_id = ANY (nct_ids)
    ), climb (depth, lists) AS (
        -- From the deepest level up: each parent's id, with the worst and the best verdict among its children.
        SELECT coalesce(max(depth), 0)::integer, '{}'::jsonb FROM own
        UNION ALL
        SELECT depth - 1, lists || (
            SELECT jsonb_object_agg(parent_id, ARRAY[worst, best])
            FROM (
                SELECT parent_id, min(verdict) AS worst, max(verdict) AS best
                FROM own, ctdb_internal.clause_verdict(
                    clauses, passing, not_failing, child_clauses, (lists -> id::text ->> worst_or_best)::integer
                ) AS verdict
                WHERE own.depth = climb.depth
                GROUP BY parent_id
            ) AS level
        )
        FROM climb WHERE depth > 0
    )
    SELECT nct_id, id, parent_id, cohort, (ARRAY['fail', 'unknown', 'pass'])[verdict + 1],
        CASE verdict
            -- A part that fails beside an open alternative decided nothing.
            WHEN 0 THEN ARRAY(
                SELECT words FROM unnest(for_fail, for_fail_clauses) AS part (words, own) WHERE own & ~not_failing <> 0
            )
            WHEN 2 THEN coalesce(for_pass, '{}')
            ELSE '{}'
        END
    FROM (
        SELECT *, ctdb_internal.clause_verdict(
            clauses, passing, not_failing, child_clauses,
            CASE WHEN child_clauses <> 0 THEN
                ((SELECT lists FROM climb WHERE depth = 0) -> id::text ->> worst_or_best)::integer
            END
        ) AS verdict
        FROM own OFFSET 0
    ) AS judged
$$;
COMMENT ON FUNCTION ctdb.criterion_verdicts IS
'Each criterion of the trials as pass, fail or unknown for a patient made by ctdb.patient, with the facts that decided it.';

CREATE OR REPLACE FUNCTION ctdb.trial_verdicts(patient jsonb, nct_ids text[])
RETURNS TABLE (nct_id text, verdict text, reason text, evidence text[], passed integer, failed integer, unknown integer)
LANGUAGE sql STABLE SET jit = off SET plan_cache_mode = force_custom_plan SET work_mem = '64MB' AS $$
    WITH RECURSIVE judged AS MATERIALIZED (
        SELECT * FROM ctdb.criterion_verdicts(patient, nct_ids)
    ), counted AS MATERIALIZED (
        SELECT nct_id,
            count(*) FILTER (WHERE verdict = 'pass')::integer AS passed,
            count(*) FILTER (WHERE verdict = 'fail')::integer AS failed,
            count(*) FILTER (WHERE verdict = 'unknown')::integer AS unknown,
            coalesce(
                min(criterion_id) FILTER (WHERE verdict = 'fail' AND cohort IS NULL),
                -- One named cohort implies another, of everyone else.
                CASE WHEN count(DISTINCT cohort) FILTER (WHERE verdict = 'fail') = greatest(count(DISTINCT cohort), 2)
                    THEN min(criterion_id) FILTER (WHERE verdict = 'fail') END
            ) AS blocker
        FROM judged WHERE parent_id IS NULL
        GROUP BY nct_id
    ), failures AS MATERIALIZED (
        SELECT * FROM judged WHERE verdict = 'fail'
    ), causes AS (
        SELECT failures.* FROM counted JOIN failures ON criterion_id = blocker
        UNION ALL
        SELECT failures.* FROM causes JOIN failures ON failures.parent_id = causes.criterion_id
    ), reasons AS (
        SELECT causes.nct_id,
            string_agg(text, ' ' ORDER BY id, place) FILTER (WHERE coalesce(place, 1) = 1) AS reason,
            array_agg(DISTINCT words) FILTER (WHERE words IS NOT NULL) AS evidence
        FROM causes
        JOIN ctdb.criteria ON id = criterion_id
        LEFT JOIN LATERAL unnest(evidence) WITH ORDINALITY AS quoted (words, place) ON true
        GROUP BY causes.nct_id
    )
    SELECT nct_id,
        CASE WHEN wrong_age OR wrong_sex OR blocker IS NOT NULL THEN 'excluded' ELSE 'possible' END,
        CASE
            WHEN wrong_sex THEN 'Sex: ' || lower(sex) || ' only'
            WHEN wrong_age THEN concat_ws(' ', 'Age:',
                'from ' || trim_scale(round(min_age_years, 3)), 'to ' || trim_scale(round(max_age_years, 3)), 'years')
            ELSE reason
        END,
        CASE
            WHEN wrong_sex THEN array_remove(ARRAY[patient ->> 'sex_evidence'], NULL)
            WHEN wrong_age THEN array_remove(ARRAY[patient ->> 'age_evidence'], NULL)
            ELSE coalesce(evidence, '{}')
        END,
        coalesce(passed, 0), coalesce(failed, 0), coalesce(unknown, 0)
    FROM ctdb.trials
    CROSS JOIN LATERAL (
        SELECT NOT ctdb_internal.admits(age_range, sex, (patient ->> 'age')::numrange, NULL) AS wrong_age,
            NOT ctdb_internal.admits(age_range, sex, NULL, patient ->> 'sex') AS wrong_sex
    ) AS registry
    LEFT JOIN counted USING (nct_id)
    LEFT JOIN reasons USING (nct_id)
    WHERE nct_id = ANY (nct_ids)
$$;
COMMENT ON FUNCTION ctdb.trial_verdicts IS
'Each trial as possible or excluded for a patient made by ctdb.patient, with the reason, and its top-level criteria counted by verdict.';

CREATE OR REPLACE FUNCTION ctdb.not_excluded(patient jsonb, nct_ids text[]) RETURNS TABLE (nct_id text)
LANGUAGE sql STABLE AS $$
    SELECT unnest(nct_ids)
    EXCEPT
    SELECT nct_id FROM ctdb.trial_verdicts(patient, nct_ids) WHERE verdict = 'excluded'
$$;
COMMENT ON FUNCTION ctdb.not_excluded IS 'The given trials, except those that exclude a patient made by ctdb.patient.';
