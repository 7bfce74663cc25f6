-- Distances between places.

CREATE OR REPLACE FUNCTION ctdb.distance_km(
    lat1 double precision, lon1 double precision, lat2 double precision, lon2 double precision
) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
-- The haversine formula, on a sphere of the Earth's mean radius. The last factor keeps opposite points within asin's domain.
RETURN 2 * 6371.0088 * asin(sqrt(
    (sind((lat2 - lat1) / 2) ^ 2 + cosd(lat1) * cosd(lat2) * sind((lon2 - lon1) / 2) ^ 2) * (1 - 1e-15::double precision)
));
COMMENT ON FUNCTION ctdb.distance_km IS
'Kilometres in a straight line over the Earth between two points, given in degrees north and east. Null if any is null.';
