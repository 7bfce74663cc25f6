-- How are the lowest platelet counts that trials accept (10^9/L) spread, by phase?
SELECT phase, count(*) AS trials,
    percentile_disc(0.1) WITHIN GROUP (ORDER BY allowed_min) AS p10,
    percentile_disc(0.5) WITHIN GROUP (ORDER BY allowed_min) AS median,
    percentile_disc(0.9) WITHIN GROUP (ORDER BY allowed_min) AS p90
FROM ctdb.trial_limits
WHERE variable = 'platelets' AND scale = '10^9/L' AND for_sex = 'ALL' AND allowed_min IS NOT NULL
GROUP BY phase
ORDER BY phase;
