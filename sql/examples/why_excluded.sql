-- Which of the best open matches for heart failure exclude a man of 78 on warfarin with an eGFR of 25, and why?
WITH found AS (SELECT * FROM ctdb.search('heart failure', top => 50, statuses => ctdb.open_statuses()))
SELECT nct_id, reason, array_to_string(evidence, '; ') AS evidence
FROM ctdb.verdicts(78, 'male', '{"egfr": 25}', present => '{warfarin}', nct_ids => ARRAY(SELECT nct_id FROM found))
JOIN found USING (nct_id)
WHERE verdict = 'excluded'
ORDER BY score DESC, nct_id;
