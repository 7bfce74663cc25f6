-- Of the trials with an eGFR floor, what share of each year's would take a patient at 45?
SELECT start_year, count(*) AS trials,
    round(100 * avg((allowed_min < 45 OR allowed_min = 45 AND allowed_min_inclusive)::integer)) AS percent_taking_45
FROM ctdb.trial_limits
WHERE variable = 'egfr' AND scale = 'mL/min/1.73m2' AND for_sex = 'ALL' AND allowed_min IS NOT NULL
    AND coalesce(allowed_max, 'Infinity') > 45 AND NOT has_gap
GROUP BY start_year
ORDER BY start_year;
