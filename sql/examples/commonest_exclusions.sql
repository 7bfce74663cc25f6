-- What do trials for type 2 diabetes exclude most often?
WITH studying AS (SELECT nct_id FROM ctdb.trials_for('type 2 diabetes'))
SELECT name, count(DISTINCT nct_id) AS trials,
    round(100.0 * count(DISTINCT nct_id) / (SELECT count(*) FROM studying)) AS percent
FROM studying
JOIN ctdb.entities USING (nct_id)
JOIN ctdb.concepts USING (concept_id)
WHERE NOT wanted AND subject = 'patient'
GROUP BY concept_id, name
ORDER BY trials DESC, lower(name)
LIMIT 20;
