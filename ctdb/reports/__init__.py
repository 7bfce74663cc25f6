"""Results as tables, JSON, CSV and TREC runs."""
