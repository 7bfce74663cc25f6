-- Which open trials does a woman of 62 with these results pass? The units are those of ctdb.variables.
SELECT nct_id, brief_title
FROM ctdb.possible_trials(
    ctdb.patient(age => 62, sex => 'female', labs => '{"platelets": 80, "hemoglobin": 10.5, "egfr": 45, "alt": 140}'),
    statuses => ctdb.open_statuses()
)
JOIN ctdb.trials USING (nct_id)
ORDER BY nct_id;
