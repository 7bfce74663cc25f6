-- Flat views for dashboards. Every column is a scalar, and each comment begins with the view's grain.
-- Add columns at the end only: a view that is replaced keeps its grants, and the views that users built on it.

CREATE OR REPLACE VIEW ctdb.trial_overview AS
SELECT nct_id, brief_title, overall_status, ctdb.is_open(overall_status) AS is_open, phase, study_type, sponsor,
    enrollment, start_date, extract(year FROM start_date)::integer AS start_year, completion_date,
    last_update_posted_date, sex, healthy_volunteers,
    min_age_years::double precision, max_age_years::double precision,
    upper(age_range)::double precision AS age_below_years,
    (SELECT name FROM ctdb.conditions WHERE nct_id = trials.nct_id ORDER BY position LIMIT 1) AS first_condition,
    (SELECT count(*) FROM ctdb.criteria WHERE nct_id = trials.nct_id AND kind = 'inclusion') AS inclusion_count,
    (SELECT count(*) FROM ctdb.criteria WHERE nct_id = trials.nct_id AND kind = 'exclusion') AS exclusion_count,
    (SELECT count(*) FROM ctdb.sites WHERE nct_id = trials.nct_id) AS site_count,
    (SELECT count(DISTINCT country) FROM ctdb.sites WHERE nct_id = trials.nct_id) AS country_count
FROM ctdb.trials;
COMMENT ON VIEW ctdb.trial_overview IS 'One row per nct_id: a trial, with its counts. Sum enrollment here and nowhere else.';

CREATE OR REPLACE VIEW ctdb_internal.trial_facets AS
SELECT nct_id, overall_status, is_open, phase, study_type, start_year FROM ctdb.trial_overview;
COMMENT ON VIEW ctdb_internal.trial_facets IS 'What dashboards filter by. Nothing here can be summed, so repeating it is safe.';

CREATE OR REPLACE VIEW ctdb.trial_conditions AS
SELECT facets.*, concept_id, name AS concept
FROM (SELECT DISTINCT nct_id, concept_id FROM ctdb.conditions) AS studied
JOIN ctdb.concepts USING (concept_id)
JOIN ctdb_internal.trial_facets AS facets USING (nct_id);
COMMENT ON VIEW ctdb.trial_conditions IS
'One row per nct_id, concept_id: a condition that a trial studies, however many ways it is listed. Conditions that the vocabulary lacks are left out.';

CREATE OR REPLACE VIEW ctdb.trial_countries AS
SELECT facets.*, country, site_count
FROM (SELECT nct_id, country, count(*) AS site_count FROM ctdb.sites WHERE country IS NOT NULL GROUP BY 1, 2) AS placed
JOIN ctdb_internal.trial_facets AS facets USING (nct_id);
COMMENT ON VIEW ctdb.trial_countries IS 'One row per nct_id, country: a country where a trial has sites.';

CREATE OR REPLACE VIEW ctdb.trial_concepts AS
SELECT facets.*, concept_id, name AS concept, category, is_required, is_ruled_out, counts_for, counts_against
FROM (
    SELECT nct_id, concept_id,
        bool_or(required IS TRUE) AS is_required, bool_or(required IS FALSE) AS is_ruled_out,
        bool_or(wanted IS TRUE) AS counts_for, bool_or(wanted IS FALSE) AS counts_against
    FROM ctdb.entities WHERE subject IN ('patient', 'either')
    GROUP BY nct_id, concept_id
) AS named
JOIN ctdb.concepts USING (concept_id)
JOIN ctdb_internal.trial_facets AS facets USING (nct_id);
COMMENT ON VIEW ctdb.trial_concepts IS
'One row per nct_id, concept_id: a concept that a trial''s criteria name. Rules on relatives and on allergies are left out.';

CREATE OR REPLACE VIEW ctdb.trial_limits AS
SELECT facets.*, variable, label, coalesce('x ' || upper(relative_to), unit, '') AS scale,
    coalesce(applies_to_sex, 'ALL') AS for_sex,
    lower(allowed)::double precision AS allowed_min,
    CASE WHEN lower(allowed) IS NOT NULL THEN lower_inc(allowed) END AS allowed_min_inclusive,
    upper(allowed)::double precision AS allowed_max,
    CASE WHEN upper(allowed) IS NOT NULL THEN upper_inc(allowed) END AS allowed_max_inclusive,
    allowed <> multirange(range_merge(allowed)) AS has_gap
FROM (
    SELECT nct_id, variable, relative_to, applies_to_sex, range_intersect_agg(allowed) AS allowed
    FROM ctdb.ranges WHERE decisive
    GROUP BY nct_id, variable, relative_to, applies_to_sex
) AS combined
JOIN ctdb.variables USING (variable)
JOIN ctdb_internal.trial_facets AS facets USING (nct_id);
COMMENT ON VIEW ctdb.trial_limits IS
'One row per nct_id, variable, scale, for_sex: the values that pass all of a trial''s decisive limits. Alternatives, conditional limits and those of one cohort are left out.';

CREATE OR REPLACE VIEW ctdb.range_intervals AS
SELECT criterion_id, position, part::integer, nct_id, variable, unit, relative_to, applies_to_sex, decisive,
    lower(stretch)::double precision AS allowed_min,
    CASE WHEN lower(stretch) IS NOT NULL THEN lower_inc(stretch) END AS allowed_min_inclusive,
    upper(stretch)::double precision AS allowed_max,
    CASE WHEN upper(stretch) IS NOT NULL THEN upper_inc(stretch) END AS allowed_max_inclusive
FROM ctdb.ranges, unnest(allowed) WITH ORDINALITY AS parts (stretch, part);
COMMENT ON VIEW ctdb.range_intervals IS
'One row per criterion_id, position, part: an unbroken stretch of ranges.allowed, for tools that cannot read a multirange.';

-- A column means the same in every view, so its comment is written once: here, or else on the table that it comes from.
DO $$
DECLARE
    described record;
BEGIN
    FOR described IN
        SELECT attrelid::regclass AS view, attname, coalesce(own.comment, inherited.comment) AS comment
        FROM pg_attribute
        JOIN pg_class ON pg_class.oid = attrelid
        LEFT JOIN (VALUES
            ('is_open', 'Whether the trial takes patients, as ctdb.is_open decides.'),
            ('start_year', 'The year of the start date.'),
            ('age_below_years', 'The first age that no longer passes: 66 for a maximum of 65 years. Null when there is none.'),
            ('first_condition', 'The first condition that the record lists.'),
            ('inclusion_count', 'The trial''s inclusion criteria, those in lists included.'),
            ('exclusion_count', 'The trial''s exclusion criteria, those in lists included.'),
            ('site_count', 'The trial''s sites: all of them, or those in the row''s country.'),
            ('country_count', 'The countries where the trial has sites.'),
            ('country', 'The country, as the registry spells it.'),
            ('concept', 'The concept''s preferred name.'),
            ('is_required', 'Whether every patient must have it.'),
            ('is_ruled_out', 'Whether having it always rules a patient out.'),
            ('counts_for', 'Whether having it helps in some criterion, if only as one alternative or for one cohort.'),
            ('counts_against', 'Whether having it harms in some criterion, if only when recent, severe or the like.'),
            ('label', 'The variable''s name for people.'),
            ('scale', 'The variable''s unit (empty when it has none), or x ULN or x LLN for multiples of a limit of normal.'),
            ('for_sex', 'ALL, or FEMALE or MALE when the limit binds only that sex.'),
            ('allowed_min', 'The lowest bound of the values that pass; null when there is none.'),
            ('allowed_max', 'The highest bound of the values that pass; null when there is none.'),
            ('has_gap', 'Whether some values between the bounds fail. ctdb.range_intervals has each stretch.'),
            ('part', 'Order among the stretches of one range, from 1.')
        ) AS own (name, comment) ON own.name = attname
        LEFT JOIN LATERAL (
            SELECT col_description(source.attrelid, source.attnum) AS comment
            FROM unnest('{ctdb.trials, ctdb.ranges, ctdb.entities}'::regclass[]) WITH ORDINALITY AS tables (id, place)
            JOIN pg_attribute AS source ON source.attrelid = id AND source.attname = pg_attribute.attname
            ORDER BY place LIMIT 1
        ) AS inherited ON true
        WHERE attnum > 0 AND attrelid = ANY ('{
            ctdb.trial_overview, ctdb.trial_conditions, ctdb.trial_countries, ctdb.trial_concepts, ctdb.trial_limits,
            ctdb.range_intervals
        }'::regclass[])
    LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', described.view, described.attname, described.comment);
    END LOOP;
END
$$;
