"""SQL functions and queries, as files."""
