-- Which trials name brain metastases under inclusion, but not under exclusion?
-- This is the set difference by hand, on words alone: "no brain metastases" under inclusion counts as a hit.
SELECT nct_id FROM ctdb.search_criteria('"brain metastases" or "brain metastasis"', 'inclusion')
EXCEPT
SELECT nct_id FROM ctdb.search_criteria('"brain metastases" or "brain metastasis"', 'exclusion')
ORDER BY nct_id;
