-- For the most studied conditions, what share of the trials that take adults shut out a patient of 80?
SELECT concept, count(*) AS trials, round(100 * avg((NOT age_range @> 80.0)::integer)) AS percent_closed_at_80
FROM ctdb.trial_conditions
JOIN ctdb.trials USING (nct_id)
WHERE age_range && numrange(18, NULL)
GROUP BY concept_id, concept
ORDER BY trials DESC, lower(concept)
LIMIT 20;
