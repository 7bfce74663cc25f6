-- Which countries have the most open cancer trials? A trial counts once a country, however many sites it has there.
SELECT country, count(*) AS trials, sum(site_count) AS sites
FROM ctdb.trial_countries
WHERE is_open AND nct_id IN (SELECT nct_id FROM ctdb.trials_for('cancer'))
GROUP BY country
ORDER BY trials DESC, country
LIMIT 20;
