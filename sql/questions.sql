-- What to find out next.

CREATE OR REPLACE FUNCTION ctdb.open_questions(patient jsonb, nct_ids text[])
RETURNS TABLE (kind text, id text, name text, criteria integer, trials text[])
LANGUAGE sql STABLE SET jit = off SET plan_cache_mode = force_custom_plan AS $$
    WITH RECURSIVE judged AS MATERIALIZED (
        SELECT * FROM ctdb.criterion_verdicts(patient, nct_ids)
    ), open AS (
        -- A cohort that has failed no longer matters, nor does an item of a list that is settled.
        SELECT criterion_id FROM judged
        WHERE verdict = 'unknown' AND parent_id IS NULL AND (cohort IS NULL OR (nct_id, cohort) NOT IN (
            SELECT nct_id, cohort FROM judged WHERE verdict = 'fail' AND parent_id IS NULL AND cohort IS NOT NULL
        ))
        UNION ALL
        SELECT judged.criterion_id FROM open JOIN judged ON parent_id = open.criterion_id WHERE verdict = 'unknown'
    ), stated AS MATERIALIZED (
        SELECT variable AS id FROM jsonb_to_recordset(patient -> 'values') AS stated (variable text)
        UNION
        SELECT above.concept_id
        FROM jsonb_to_recordset(patient -> 'findings') AS finding (concept_id text, state text, subject text),
            ctdb.ancestors(finding.concept_id) AS above
        WHERE subject = 'patient' AND (state = 'present' OR state = 'absent' AND above.concept_id = finding.concept_id)
        UNION
        -- "Pregnancy or dialysis" stays unknown for a man, but not for want of a pregnancy test.
        SELECT below.concept_id
        FROM jsonb_to_recordset(patient -> 'findings') AS finding (concept_id text, state text),
            ctdb.descendants(finding.concept_id) AS below
        WHERE state = 'inapplicable'
    ), parts AS (
        SELECT criterion_id, 'measurement' AS kind, variable AS id, label AS name, clauses, decisive, applies_to_sex
        FROM ctdb.ranges JOIN ctdb.variables USING (variable)
        WHERE nct_id = ANY (nct_ids) AND allowed IS NOT NULL
        UNION ALL
        SELECT criterion_id, 'finding', concept_id, name, clauses, required IS NOT NULL, applies_to_sex
        FROM ctdb.entities JOIN ctdb.concepts USING (concept_id)
        WHERE nct_id = ANY (nct_ids) AND subject IN ('patient', 'either')
            -- If the patient had the disease that the trial is for, the note would say so.
            AND NOT (wanted AND EXISTS (
                SELECT FROM ctdb.conditions WHERE (nct_id, concept_id) = (entities.nct_id, entities.concept_id)
            ))
    ), settled AS (
        SELECT parts.kind, parts.id, name, nct_id, criterion_id, count(*) OVER (PARTITION BY criterion_id) AS facts
        FROM parts JOIN open USING (criterion_id) JOIN ctdb.criteria AS criterion ON criterion.id = criterion_id
        WHERE parts.clauses <> 0 AND parts.id NOT IN (SELECT id FROM stated)
            AND coalesce(applies_to_sex = patient ->> 'sex', true)
        GROUP BY criterion_id, parts.kind, parts.id, name, nct_id, criterion.clauses
        -- One answer can fail the criterion, or pass all of it.
        HAVING bool_or(decisive) OR bit_or(parts.clauses) = criterion.clauses
        UNION ALL
        SELECT 'measurement', 'age', 'Age', nct_id, NULL, 1 FROM ctdb.trials
        WHERE nct_id = ANY (nct_ids) AND patient ->> 'age' IS NULL AND age_range <> '(,)'
        UNION ALL
        SELECT 'sex', 'sex', 'Sex', nct_id, NULL, 1 FROM ctdb.trials
        WHERE nct_id = ANY (nct_ids) AND patient ->> 'sex' IS NULL AND sex <> 'ALL'
    ), asked AS (
        SELECT kind, id, name, count(*)::integer AS criteria, array_agg(DISTINCT nct_id) AS trials,
            array_agg(criterion_id) AS criterion_ids,
            -- Among equals, a fact that stands alone in its criteria comes first: either answer settles them.
            row_number() OVER (
                ORDER BY count(*) DESC, sum(1.0 / facts) DESC, kind DESC, min(array_position(nct_ids, nct_id)), id COLLATE "C"
            ) AS place
        FROM settled
        GROUP BY kind, id, name
    )
    SELECT kind, id, name, criteria, trials FROM asked
    -- One criterion's long list of drugs or diseases does not crowd out the rest.
    WHERE kind <> 'finding' OR place IN (SELECT min(place) FROM asked, unnest(criterion_ids) AS settles GROUP BY settles)
    ORDER BY place
$$;
COMMENT ON FUNCTION ctdb.open_questions IS
'The facts that a patient made by ctdb.patient lacks, with how many unknown criteria of the trials each could settle, most first.';
