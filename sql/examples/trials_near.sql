-- Which open asthma trials have a site within 100 km of Boston, and which site is nearest?
SELECT * FROM (
    SELECT DISTINCT ON (nct_id) nct_id, name AS site, city, round(km) AS km
    FROM ctdb.trials_for('asthma')
    JOIN ctdb.trials USING (nct_id)
    JOIN ctdb.sites USING (nct_id)
    CROSS JOIN ctdb.distance_km(42.36, -71.06, latitude, longitude) AS distance (km)
    WHERE ctdb.is_open(overall_status) AND ctdb.is_open(status) AND km <= 100
    ORDER BY nct_id, distance.km, position
) AS nearest
ORDER BY km, nct_id;
