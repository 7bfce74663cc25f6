-- Which open lung cancer trials take a platelet count of 80 and allow HIV?
-- "possible" means that nothing which ctdb could read rules such a patient out.
SELECT nct_id, brief_title, phase
FROM ctdb.verdicts(
    labs => '{"platelets": 80}',
    present => '{HIV}',
    nct_ids => ARRAY(
        SELECT nct_id FROM ctdb.trials_for('lung cancer') JOIN ctdb.trials USING (nct_id) WHERE ctdb.is_open(overall_status)
    )
)
JOIN ctdb.trials USING (nct_id)
WHERE verdict = 'possible'
ORDER BY nct_id;
