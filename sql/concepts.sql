-- Walking the is-a links.

CREATE OR REPLACE FUNCTION ctdb.ancestors(concept text) RETURNS TABLE (concept_id text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    WITH RECURSIVE above (concept_id) AS (
        SELECT concept
        UNION
        SELECT link.parent_id FROM above
        CROSS JOIN LATERAL (
            SELECT parent_id FROM ctdb.concept_parents WHERE concept_id = above.concept_id OFFSET 0
        ) AS link
    )
    SELECT * FROM above
$$;
COMMENT ON FUNCTION ctdb.ancestors IS 'A concept, and every concept of which it is a kind.';

CREATE OR REPLACE FUNCTION ctdb.descendants(concept text) RETURNS TABLE (concept_id text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 50 AS $$
    WITH RECURSIVE below (concept_id) AS (
        SELECT concept
        UNION
        SELECT link.concept_id FROM below
        CROSS JOIN LATERAL (
            SELECT concept_id FROM ctdb.concept_parents WHERE parent_id = below.concept_id OFFSET 0
        ) AS link
    )
    SELECT * FROM below
$$;
COMMENT ON FUNCTION ctdb.descendants IS 'A concept, and every kind of it.';
