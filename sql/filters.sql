-- The filters beyond status, age and sex. They come as one JSON object, and a missing key filters nothing:
-- {"nct_ids": [], "phases": [], "study_types": [], "countries": [], "near": {"latitude", "longitude", "within_km"}}

CREATE OR REPLACE FUNCTION ctdb_internal.texts(list jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ARRAY(SELECT jsonb_array_elements_text(list));
COMMENT ON FUNCTION ctdb_internal.texts IS 'Immutable, so that the planner sees the list, and can hash it or use an index.';

CREATE OR REPLACE FUNCTION ctdb_internal.open_sites(filters jsonb)
RETURNS TABLE (nct_id text, "position" integer, latitude double precision, longitude double precision, distance_km double precision)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT nct_id, position, latitude, longitude,
        ctdb.distance_km(latitude, longitude, (filters #> '{near,latitude}')::float8, (filters #> '{near,longitude}')::float8)
    FROM ctdb.sites
    WHERE (status IS NULL OR status IN ('RECRUITING', 'NOT_YET_RECRUITING', 'ENROLLING_BY_INVITATION', 'AVAILABLE'))
        AND (filters -> 'countries' IS NULL OR lower(country) = ANY (ctdb_internal.texts(filters -> 'countries')))
$$;
COMMENT ON FUNCTION ctdb_internal.open_sites IS
'The sites in the chosen countries that are open or give no status of their own, with their distance from "near".';

CREATE OR REPLACE FUNCTION ctdb_internal.edge(near jsonb, axis text, side integer) RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    centre CONSTANT float8 := near ->> axis;
    reach float8 := (near ->> 'within_km')::float8 / 111;  -- a degree of latitude is longer
BEGIN
    IF axis = 'longitude' THEN
        reach := reach / greatest(cosd(least(abs((near ->> 'latitude')::float8) + reach, 90)), 1e-9);
    END IF;
    RETURN CASE WHEN abs(centre) + reach > 180 THEN side * 180 ELSE centre + side * reach END;
END
$$;
COMMENT ON FUNCTION ctdb_internal.edge IS
'The lower (-1) or upper (1) side of a box around "near", for the index. Over a pole or the date line it takes every longitude.';

CREATE OR REPLACE FUNCTION ctdb_internal.filtered(filters jsonb) RETURNS TABLE (nct_id text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH chosen AS NOT MATERIALIZED (
        SELECT nct_id FROM ctdb.trials
        WHERE (filters -> 'nct_ids' IS NULL OR nct_id = ANY (ctdb_internal.texts(filters -> 'nct_ids')))
            AND (filters -> 'phases' IS NULL
                OR string_to_array(coalesce(phase, 'NA'), '/') && ctdb_internal.texts(filters -> 'phases'))
            AND (filters -> 'study_types' IS NULL OR study_type = ANY (ctdb_internal.texts(filters -> 'study_types')))
    )
    -- Under an OR the sites could not be joined, and every trial would be read.
    SELECT nct_id FROM chosen WHERE filters -> 'countries' IS NULL AND filters -> 'near' IS NULL
    UNION ALL
    SELECT nct_id FROM chosen WHERE filters ?| '{countries,near}' AND EXISTS (
        SELECT FROM ctdb_internal.open_sites(filters) AS site
        WHERE site.nct_id = chosen.nct_id AND (
            filters -> 'near' IS NULL
            OR latitude BETWEEN ctdb_internal.edge(filters -> 'near', 'latitude', -1)
                    AND ctdb_internal.edge(filters -> 'near', 'latitude', 1)
                AND longitude BETWEEN ctdb_internal.edge(filters -> 'near', 'longitude', -1)
                    AND ctdb_internal.edge(filters -> 'near', 'longitude', 1)
                AND distance_km <= (filters #> '{near,within_km}')::float8
        )
    )
$$;
COMMENT ON FUNCTION ctdb_internal.filtered IS 'The trials that pass. It is inlined, so asking about one trial is cheap.';

CREATE OR REPLACE FUNCTION ctdb_internal.hiding_filters(filters jsonb, trial text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT CASE
        WHEN key = 'near' AND NOT EXISTS (SELECT FROM ctdb_internal.open_sites('{}') WHERE nct_id = trial AND latitude IS NOT NULL)
        THEN 'unplaced' ELSE key END
    FROM jsonb_each(filters), LATERAL (
        -- One site must be both near and in the country.
        SELECT CASE key WHEN 'near' THEN filters - '{nct_ids,phases,study_types}'::text[] ELSE jsonb_build_object(key, value) END
    ) AS alone (filter)
    WHERE NOT EXISTS (SELECT FROM ctdb_internal.filtered(filter) WHERE nct_id = trial)
);
COMMENT ON FUNCTION ctdb_internal.hiding_filters IS
'The keys of the filters that a trial does not pass. "unplaced" stands for "near" when no open site has a known place.';
