-- Which cancer trials exclude HIV, however it is worded, and under either heading?
-- outright is false where only some patients with it are excluded, such as those with uncontrolled infection.
SELECT DISTINCT ON (nct_id) nct_id, required IS FALSE AS outright, kind, criteria.text
FROM ctdb.entities
JOIN ctdb.kinds_of('HIV') USING (concept_id)
JOIN ctdb.trials_for('cancer') USING (nct_id)
JOIN ctdb.criteria USING (nct_id)
WHERE criteria.id = criterion_id AND NOT wanted AND subject = 'patient'
ORDER BY nct_id, outright DESC, criteria.position;
