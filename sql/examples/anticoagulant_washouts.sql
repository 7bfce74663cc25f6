-- How many days off an anticoagulant do trials ask for, whichever drug they name?
SELECT round(within_days) AS days, count(DISTINCT nct_id) AS trials
FROM ctdb.entities
JOIN ctdb.kinds_of('anticoagulant') USING (concept_id)
WHERE NOT wanted AND subject = 'patient' AND within_days IS NOT NULL
GROUP BY days
ORDER BY days;
